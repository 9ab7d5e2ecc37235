// How the runner reads what a back end has given it, and how blaunch reads its command line.
#include "cluster_adapter/runner/parallel/allocation.h"
#include "schema/logic/run_bounds.h"

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <sys/stat.h>

#include "cluster_adapter/registry/backends.h"
#include "cluster_adapter/runner/backend_node.h"
#include "cluster_adapter/runner/parallel/blaunch_options.h"
#include "cluster_adapter/slurm/node/layout.h"
#include "platform/host.h"
#include "schema/bounds.h"
#include "schema/logic/host_list.h"
#include "tests/support/temp_dir.h"

namespace ferry::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Words = std::vector<std::string>;

JobManifest manifestFor(std::string_view adapter, std::uint32_t tasks, Span span = {}) {
  const JobClass jobClass{.tasks = tasks, .requirement = {.span = span}};
  return {.spec = {.jobClass = std::make_shared<JobClass>(jobClass)},
          .adapter = findBackend(adapter)->id,
          .tasks = tasks};
}

Variables slurmGave(const std::string& tasks, const std::string& cpus) {
  return {{"SLURMD_NODENAME", "n1"},
          {"SLURM_JOB_NODELIST", "n[1-3]"},
          {"SLURM_TASKS_PER_NODE", tasks},
          {"SLURM_JOB_CPUS_PER_NODE", cpus}};
}

std::string layout(const JobManifest& manifest, const Variables& inherited) {
  std::string text;
  for (const auto& [host, tasks] : allocationOf(manifest, inherited)) {
    text += fmt::format("{}*{} ", tasks, host);
  }
  return text;
}

TEST(Allocation, FollowsTheSpanWithinWhatSlurmGave) {
  const auto slurm = [](std::uint32_t tasks, Span span, const Variables& inherited) {
    return layout(manifestFor("slurm", tasks, span), inherited);
  };
  EXPECT_EQ(slurm(6, {}, slurmGave("1,4,1", "1,4,1")), "1*n1 4*n2 1*n3 ");
  EXPECT_EQ(slurm(4, {SpanKind::Stripe}, slurmGave("2(x3)", "2(x3)")), "2*n1 1*n2 1*n3 ");
  EXPECT_EQ(slurm(4, {SpanKind::Stripe}, slurmGave("1,2,1", "1,2,1")), "1*n1 2*n2 1*n3 ");
  EXPECT_EQ(slurm(7, {SpanKind::Tile, 3}, slurmGave("3,2(x2)", "3(x3)")), "3*n1 3*n2 1*n3 ");
  EXPECT_EQ(slurm(7, {SpanKind::Tile, 3}, slurmGave("3,2(x2)", "3,2(x2)")), "3*n1 2*n2 2*n3 ");
}

TEST(Allocation, CountsEachCpuOfABlockAsATask) {
  Variables variables = slurmGave("2,1(x2)", "4,2(x2)");
  variables.insert(
      {{"SLURM_CPUS_PER_TASK", "2"}, {"SLURM_NTASKS", "4"}, {"SLURM_TRES_PER_TASK", "cpu=2"}});
  const JobManifest manifest = manifestFor("slurm", 8, {SpanKind::Block, 2});
  EXPECT_EQ(layout(manifest, variables), "4*n1 2*n2 2*n3 ");
  slurm::countSlotsAsTasks(allocationOf(manifest, variables), variables);
  EXPECT_EQ(variables["SLURM_TASKS_PER_NODE"], "4,2(x2)");
  EXPECT_EQ(variables["SLURM_NTASKS"], "8");
  EXPECT_FALSE(variables.contains("SLURM_CPUS_PER_TASK"));
  EXPECT_FALSE(variables.contains("SLURM_TRES_PER_TASK"));
}

TEST(Allocation, StartsAtTheRunnersNode) {
  Variables variables = slurmGave("2,1(x2)", "2,1(x2)");
  variables["SLURMD_NODENAME"] = "n2";
  EXPECT_EQ(layout(manifestFor("slurm", 4), variables), "1*n2 2*n1 1*n3 ");
}

TEST(Allocation, ReadsLsfsHosts) {
  EXPECT_EQ(layout(manifestFor("lsf", 4), {{"LSB_MCPU_HOSTS", "b 1 a 2 b 1 "}}), "2*b 2*a ");
}

TEST(Allocation, IsThisHostIfTheBackEndNamesNone) {
  const std::string here = "4*" + shortHostName() + " ";
  EXPECT_EQ(layout(manifestFor("lsf", 4), {}), here);
  EXPECT_EQ(layout(manifestFor("local", 4), slurmGave("2,1(x2)", "")), here);
  EXPECT_EQ(layout(manifestFor("slurm", 4), slurmGave("2(x", "")), "4*n1 ");
}

TEST(Allocation, KeepsAnIrregularLayoutWithinBounds) {
  Allocation allocation;
  for (std::uint32_t i = 0; i < 1000; ++i) allocation.push_back({fmt::format("n{}", i), 1 + i % 3});
  const std::vector<HostShare> shares = sharesOf(allocation);
  EXPECT_LE(shares.size(), bounds::kListEntries);
  EXPECT_EQ(expandHostList(shares.front().names).front(), "n0");
  std::size_t tasks = 0;
  for (const HostShare& share : shares) tasks += expandHostList(share.names).size() * share.tasks;
  EXPECT_EQ(tasks, totalTasks(allocation));
}

TEST(Allocation, ReachesTheGatewayWholeThoughTheNamesDoNotCompress) {
  Allocation allocation;
  Words names;
  for (std::uint32_t i = 0; i < 1000; ++i) {
    names.push_back(fmt::format("ip-10-{}-{}-x{}", i % 7, i, i % 2 == 0 ? 'a' : 'b'));
    allocation.push_back({names.back(), 4});
  }
  RunStart start{.hosts = sharesOf(allocation)};
  boundHosts(start);
  Words arrived;
  for (const HostShare& share : start.hosts)
    std::ranges::move(expandHostList(share.names), std::back_inserter(arrived));
  EXPECT_EQ(arrived, names);
}

TEST(DefaultLauncher, ReachesOnlyTheFirstHost) {
  const JobManifest manifest = manifestFor("local", 3);
  const Allocation allocation{{"a", 2}, {"b", 1}};
  const auto launchers = [&](const Words& hosts) {
    Variables environment;
    return BackendNode().launchers({manifest, allocation, hosts, {"agent"}}, environment);
  };
  EXPECT_THAT(launchers({"a"}).at(0).words, ElementsAre("agent", "a"));
  const auto both = [&] { return launchers({"a", "b"}); };
  EXPECT_THAT(both, ThrowsMessage<std::exception>(HasSubstr("not on <b>")));
}

BlaunchOptions parsed(const Words& words) {
  return parseBlaunch(words, {{"a", 2}, {"b.example", 1}}, kSystemPath);
}

TEST(BlaunchLine, NamesHostsInEachWay) {
  EXPECT_THAT(parsed({"echo", "a"}).hosts, ElementsAre("a", "a", "b.example"));
  EXPECT_THAT(parsed({"cd", "/;", "pwd"}).hosts, ElementsAre("a", "a", "b.example"));
  EXPECT_THAT(parsed({"B", "echo"}).hosts, ElementsAre("b.example"));
  EXPECT_THAT(parsed({"-z", " b\ta.example b ", "echo"}).hosts,
              ElementsAre("b.example", "a", "b.example"));
  const TempDir dir;
  writeFile(dir / "hosts", "\xEF\xBB\xBF# mine\r\na\r\n\r\n  b # last\r\n");
  EXPECT_THAT(parsed({"-u", dir / "hosts", "echo"}).hosts, ElementsAre("a", "b.example"));
}

TEST(BlaunchLine, ReadsAValueInTheOptionsOwnWord) {
  EXPECT_THAT(parsed({"-zb", "echo"}).hosts, ElementsAre("b.example"));
  EXPECT_THAT(parsed({"-nz", "a b", "echo"}).hosts, ElementsAre("a", "b.example"));
  EXPECT_TRUE(parsed({"-nza", "echo"}).noInput);
  EXPECT_FALSE(parsed({"-lann", "-no-shell", "echo"}).noInput);
}

TEST(BlaunchLine, PrefersAProgramToAHostWithAnotherDomain) {
  const TempDir dir;
  writeFile(dir / "a.sh", "");
  ::chmod((dir / "a.sh").c_str(), S_IRWXU);
  EXPECT_THAT(parseBlaunch(Words{"a.sh", "x"}, {{"a", 1}}, dir.path()).command,
              ElementsAre("a.sh", "x"));
  EXPECT_THAT(parsed({"a.sh x"}).command, ElementsAre("a.sh x"));
  EXPECT_THAT(parsed({"a.example", "x"}).hosts, ElementsAre("a"));
}

TEST(BlaunchLine, IgnoresTheOptionsOfRshAndSsh) {
  const BlaunchOptions options =
      parsed({"-x", "-o", "BatchMode=yes", "-no-shell", "a", "-l", "ann", "-n", "ls", "-l", "-n"});
  EXPECT_THAT(options.hosts, ElementsAre("a"));
  EXPECT_THAT(options.command, ElementsAre("ls", "-l", "-n"));
  EXPECT_TRUE(options.noInput);
  EXPECT_EQ(options.shell, TaskShell::None);
}

TEST(BlaunchLine, NamesTheCauseOfARefusal) {
  const std::map<Words, std::string> causes = {
      {{"elsewhere", "true"}, "<elsewhere> is not one of this job's hosts"},
      {{"-z", "a c", "true"}, "<c> is not one"},
      {{"-z", " ", "true"}, "the list of hosts is empty"},
      {{"-z", "a", "-z", "a", "true"}, "only one of"},
      {{"-u", "/no/such/file", "true"}, "/no/such/file: No such file"},
      {{"-z"}, "-z needs a value"},
      {{"a"}, "no command"}};
  for (const auto& cause : causes) {
    EXPECT_THAT([&] { parsed(cause.first); },
                ThrowsMessage<std::exception>(HasSubstr(cause.second)));
  }
}

}  // namespace
}  // namespace ferry::test
