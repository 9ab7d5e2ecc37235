// lsb.hosts, GPUS and BackendResources.
#include "schema/logic/host_groups.h"
#include "tests/unit/gateway/config/folder.h"

namespace ferry::test {
namespace {

class SiteResources : public Folder {
 protected:
  static std::string hostGroups(const std::string& rows) {
    return section("HostGroup", "GROUP_NAME GROUP_MEMBER\n" + rows);
  }

  static std::string mappings(const std::string& rows) {
    return gateway("ADAPTER = slurm") +
           section("BackendResources", "NAME KIND BACKEND_NAME FACTOR GMEM\n" + rows);
  }

  [[nodiscard]] Strings hostsIn(const std::string& name) const {
    const Config config = load();
    HostGroups groups(config.hostGroups);
    groups.addHosts("east", std::vector<HostClass>{{.names = "n[1-3]"}, {.names = "gpu1"}});
    groups.addHosts("west", std::vector<HostClass>{{.names = "n1,gpu2"}});
    Strings hosts;
    for (const auto& [cluster, names] : groups.hostsOf(*groups.find(name))) {
      for (const std::string& host : names) hosts.push_back(host + '@' + cluster);
    }
    return hosts;
  }
};

TEST_F(SiteResources, AHostGroupHasNamesPatternsAndEarlierGroups) {
  write("lsb.hosts", hostGroups("gpus\t(gpu*)\r\nlow (n[1:2] new old ~ol*)\nrest (all ~gpus ~n2)\n"
                                "far (allremote ~n1@west)\nboth (far/ n3@east)"));
  EXPECT_EQ(problems(), Strings());
  EXPECT_EQ(hostsIn("gpus"), (Strings{"gpu1@east", "gpu2@west"}));
  EXPECT_EQ(hostsIn("low"), (Strings{"new@", "n1@east", "n2@east", "n1@west"}));
  EXPECT_EQ(hostsIn("rest"), (Strings{"n1@east", "n3@east"}));
  EXPECT_EQ(hostsIn("both"), (Strings{"n3@east", "gpu2@west"}));
}

TEST_F(SiteResources, ABadHostGroupIsLeftOutWithThoseThatNameIt) {
  for (const char* row : {"west (n1)", "all (n1)", "g (!)", "g (n[1-)", "g (a;b)", "g (n1"}) {
    expectProblem("lsb.hosts", hostGroups(row), ":3: warning");
    EXPECT_TRUE(load().hostGroups.empty()) << row;
  }
  write("lsb.hosts", hostGroups("bad (!)\nrest (all ~bad)\ngood (n1)"));
  EXPECT_EQ(load().hostGroups.size(), 1U);
  EXPECT_EQ(hostsIn("good"), (Strings{"n1@east", "n1@west"}));
}

TEST_F(SiteResources, BadGpusAndMappingsAreErrors) {
  for (const char* gpus : {"0 0", "x", "0:a/b", "0:a:lots"})
    expectProblem("ferry.conf", gateway(std::string("GPUS = ") + gpus), ":4: error:");
  for (const char* row :
       {"mem gres x - -", "a thing x - -", "a gres x,y - -", "a gres gpu - -", "a gres x 1/0 -",
        "a gres x 0 -", "a feature x 2 -", "a gres x - 1G", "mps gres mps - -"})
    expectProblem("ferry.conf", mappings(row), ":8: error:");
  expectProblem("ferry.conf", mappings("a gres x - -\na license y - -"), ":9: error:");
  expectProblem("ferry.conf", gateway("") + section("BackendResources", "NAME KIND\na gres"),
                ":8: error: BackendResources needs ADAPTER = slurm");
}

}  // namespace
}  // namespace ferry::test
