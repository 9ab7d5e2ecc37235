#include "gateway/commands/site/host_reports.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "gateway/commands/site/host_fields.h"
#include "gateway/commands/site/host_tables.h"
#include "gateway/syntax/words.h"
#include "schema/bounds.h"
#include "tests/unit/gateway/commands/sample_jobs.h"

namespace ferry::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Words = std::vector<std::string>;

HostList federation() {
  const HostClass big{.hosts = 1,
                      .slots = 4,
                      .freeSlots = 1,
                      .memoryBytes = 24 * kGiB,
                      .freeMemoryBytes = 20 * kGiB,
                      .gpus = 2,
                      .freeGpus = 1,
                      .features = {"Mem24", "ib"},
                      .names = "n2",
                      .type = "X86_64",
                      .model = "Intel_Platinum",
                      .gpuModel = "a100"};
  return {{{"east", "", {{.hosts = 1, .slots = 2, .freeSlots = 2, .names = "n1"}}},
           {"north", "the link is down", {{.hosts = 1, .slots = 8, .freeSlots = 8}}},
           {"west",
            "",
            {{.hosts = 2, .slots = 4, .names = "n[1,10]"},
             big,
             {.hosts = 1, .slots = 4, .names = "n3", .state = HostState::Closed},
             {.hosts = 1, .slots = 4, .names = "n4", .state = HostState::Unavailable},
             {.hosts = 1, .slots = 4, .names = "n5", .state = HostState::Asleep}}}}};
}

class HostReports : public testing::Test {
 protected:
  [[nodiscard]] HostSelection select(const Words& words) const { return selectHosts(list, words); }

  [[nodiscard]] Words names(const Words& words) const {
    Words found;
    for (const ListedHost& host : select(words).hosts) {
      found.push_back(host.name + '@' + host.cluster->cluster);
    }
    return found;
  }

  HostList list = federation();
};

TEST_F(HostReports, BhostsHasLsfsColumns) {
  EXPECT_EQ(hostUseTable(listHosts(list), {}),
            R"(HOST_NAME          STATUS       JL/U    MAX  NJOBS    RUN  SSUSP  USUSP    RSV
n1                 ok              -      2      0      0      0      0      0
-@north            unavail         -      8      -      -      0      0      0
n1@west            closed          -      4      4      4      0      0      0
n2@west            ok              -      4      3      3      0      0      0
n3@west            closed          -      4      -      -      0      0      0
n4@west            unavail         -      4      -      -      0      0      0
n5@west            ok              -      4      0      0      0      0      0
n10@west           closed          -      4      4      4      0      0      0
)");
  EXPECT_THAT(hostUseTable(listHosts(list), {.wide = true}),
              testing::ContainsRegex("n1@west +closed_Full .*n3@west +closed_Adm "));
}

TEST_F(HostReports, LshostsHasLsfsColumns) {
  EXPECT_EQ(hostSizeTable(select({"east", "n2"}).hosts, {}),
            R"(HOST_NAME      type    model  cpuf ncpus maxmem maxswp server RESOURCES
n1                -        -   1.0     2      -      -    Yes ()
n2@west      X86_64 Intel_Pl   1.0     4    24G      -    Yes (Mem24 ib)
)");
  EXPECT_THAT(hostSizeTable(select({"n2"}).hosts, {.wide = true}), HasSubstr(" Intel_Platinum "));
}

TEST_F(HostReports, TheLongFormsShowMemoryAndGpus) {
  EXPECT_EQ(hostUseDetails(select({"n2"}).hosts), R"(HOST  n2@west
STATUS           CPUF  JL/U    MAX  NJOBS    RUN  SSUSP  USUSP    RSV DISPATCH_WINDOW
ok               1.00     -      4      3      3      0      0      0      -

 CURRENT LOAD USED FOR SCHEDULING:
                r15s   r1m  r15m    ut    pg    io    ls    it   tmp   swp    mem  slots  ngpus
 Total             -     -     -     -     -     -     -     -     -     -    20G      1      1
 Reserved        0.0   0.0   0.0    0%   0.0     0     0     0     -     -     4G      3      1

 LOAD THRESHOLD USED FOR SCHEDULING:
           r15s   r1m  r15m   ut      pg    io   ls    it    tmp    swp    mem
 loadSched   -     -     -     -       -     -    -     -     -      -      -
 loadStop    -     -     -     -       -     -    -     -     -      -      -
)");
  EXPECT_EQ(hostSizeDetails(select({"n2"}).hosts), R"(
HOST_NAME:  n2@west
type                model  cpuf ncpus ndisks maxmem maxswp maxtmp rexpri server nprocs ncores nthreads
X86_64     Intel_Platinum   1.0     4      -    24G      -      -      0    Yes      -      -        -

 ngpus gpu_model
     2      a100

RESOURCES: (Mem24 ib)
RUN_WINDOWS:  (always open)

LOAD_THRESHOLDS:
  r15s   r1m  r15m    ut    pg    io   ls    it   tmp   swp   mem
     -     -     -     -     -     -    -     -     -     -     -
)");
}

TEST_F(HostReports, LsloadShowsWhatWasMeasured) {
  list.clusters[0].loads = {{.host = "n1",
                             .runQueue = 1260,
                             .utilisation = 496,
                             .diskBytesPerSecond = 8192,
                             .logins = 2,
                             .freeMemoryBytes = kGiB / 2}};
  const Words indices{"r15s", "r1m", "ut", "io", "ls", "mem"};
  EXPECT_EQ(hostLoadTable(select({"east", "n3", "n4"}).hosts, indices, {}),
            R"(HOST_NAME       status  r15s   r1m   ut    io  ls   mem
n1                  ok     -   1.3  50%     8   2  512M
n3@west             ok     -     -    -     -   -     -
n4@west         unavail
)");
  EXPECT_THROW(hostLoadTable({}, Words{"r2m"}, {}), syntax::Error);
}

TEST_F(HostReports, FieldsKeepTheCaseOfLsfsTitles) {
  const CustomOutput output{.format = syntax::parseOutputFormat("hname MAXMEM:M res")};
  EXPECT_EQ(fieldListing(hostSizeFields(), output, select({"n2"}).hosts),
            "HOST_NAME maxmem RESOURCES\nn2@west 24576M (Mem24 ib)\n");
  EXPECT_EQ(fieldListing(hostUseFields(), rowsOf("stat njobs ngpus_alloc available_mem"),
                         select({"n2", "n3"}).hosts),
            "ok 3 1 20G\nclosed_Adm - - -\n");
}

TEST_F(HostReports, OperandsNameHostsAndClusters) {
  EXPECT_THAT(names({"n1"}), ElementsAre("n1@east"));
  EXPECT_THAT(names({"N10", "n1@WEST", "n10"}), ElementsAre("n1@west", "n10@west"));
  EXPECT_THAT(names({"n1@east", "north"}), ElementsAre("n1@east", "@north"));
  for (const char* word : {"n9", "n2@east", "", "@north"}) {
    EXPECT_THROW(static_cast<void>(select({word})), syntax::Error) << word;
  }
}

TEST_F(HostReports, OnlyTheClustersAskedAboutHaveTheirProblemsNamed) {
  EXPECT_THAT(select({}).problems, ElementsAre("Cluster <north> is unavailable: the link is down"));
  EXPECT_THAT(select({"west"}).problems, IsEmpty());
  list.clusters[1].hosts.clear();
  EXPECT_EQ(select({"north"}).problems.size(), 1);
}

TEST_F(HostReports, APeerCannotSteerTheTerminalOrFloodIt) {
  list.clusters[2].hosts = {{.hosts = 1, .features = {"a\nb"}, .names = "x\x1b[2J"},
                            {.hosts = 1, .features = {"a\nb"}, .names = "y\x1b"}};
  for (const std::string& text :
       {hostUseTable(listHosts(list), {.wide = true}), hostUseDetails(listHosts(list)),
        hostSizeTable(listHosts(list), {}), hostSizeDetails(listHosts(list))}) {
    EXPECT_THAT(text, HasSubstr("y\\x1b@west"));
    EXPECT_THAT(text, testing::Not(testing::AnyOf(HasSubstr("\x1b"), HasSubstr("a\nb"))));
  }
  list.clusters[2].hosts.assign(3, {.hosts = 4'000'000'000});
  EXPECT_EQ(listHosts(list).size(), 2 + bounds::kHosts);
}

}  // namespace
}  // namespace ferry::test
