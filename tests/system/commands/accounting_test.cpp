// What `bacct` charges for jobs that run more than once, or on several nodes.
#include <fmt/core.h>

#include <filesystem>
#include <sstream>

#include "tests/system/support/slurm_federation.h"

namespace ferry::test {
namespace {

// It uses that much CPU time, however busy the machine is. `ulimit -t` would go by sampled ticks.
constexpr const char* kBurnOneSecond =
    "sh -c 'until read -r all < /proc/$$/stat; set -- $all; [ $((${14} + ${15})) -ge 100 ]; do :; "
    "done'";

struct Charged {
  double jobs = 0;
  double cpuSeconds = 0;
  double slotSeconds = 0;
};

Charged chargedFor(const User& user, const std::string& options) {
  std::istringstream cells(
      user.output("bacct -csv -by user " + options + " | tail -n +2 | cut -d, -f2,5,6 | tr , ' '"));
  Charged charged;
  cells >> charged.jobs >> charged.cpuSeconds >> charged.slotSeconds;
  return charged;
}

using SeveralRuns = Federation;

TEST_F(SeveralRuns, ChargesEveryRunAtBothClusters) {
  start();
  writeFile(ann.path("job"), fmt::format(R"({}
[ -e first ] || {{ : > first; sleep 600; }}
)",
                                         kBurnOneSecond));
  const std::string id = ann.submit("bsub -q away -n 2 < job");
  awaitThat("the first run has used its time",
            [&] { return ann.run("test -e first").exitCode == 0; });
  ann.output("brequeue " + id);
  ann.await(id, "DONE west");
  // Once more, now from the history.
  ann.output("brequeue -d " + id);
  ann.await(id, "DONE west");

  const Charged atHome = chargedFor(ann, id);
  EXPECT_EQ(atHome.jobs, 1);
  EXPECT_NEAR(atHome.cpuSeconds, 3, 0.5);
  EXPECT_GE(atHome.slotSeconds, 2 * 2.8);
  EXPECT_THAT(ann.output("bacct " + id),
              testing::ContainsRegex("Total CPU time consumed: +(2.[5-9]|3.[0-5])"));
  awaitThat("west has charged the same", [&] {
    const Charged there = chargedFor(ann.at(west), id + "@east");
    return there.cpuSeconds == atHome.cpuSeconds && there.slotSeconds == atHome.slotSeconds;
  });
}

TEST_F(SeveralRuns, ChargesEachRunToItsOwnCluster) {
  start();
  writeFile(ann.path("job"),
            fmt::format("[ $LSB_EXEC_CLUSTER = west ] || {}\ntrue\n", kBurnOneSecond));
  const std::string id = ann.submit("bsub -K < job");
  ann.output(fmt::format("brequeue -d -H {0} && bswitch away {0} && bresume {0}", id));
  ann.await(id, "DONE west");
  EXPECT_THAT(
      ann.output("bacct -csv -by cluster"),
      AllOf(testing::ContainsRegex("\"east\",0,0,0,(0.9|1.)"), HasSubstr("\"west\",1,1,0,0.")));
  EXPECT_NEAR(chargedFor(ann, "-m east").cpuSeconds, 1, 0.3);
  EXPECT_NEAR(chargedFor(ann, "-m west").cpuSeconds, 0, 0.3);
}

using SlurmAccounting = SlurmFederation;

TEST_F(SlurmAccounting, ChargesTheCpuTimeOfSrunsTasksOnEveryNode) {
  start();
  // The first step's two tasks on one node end at different times, and must each count once.
  writeFile(ann.path("job"), "srun -n 3 -N 2 ./burn\nsrun -n 1 -N 1 --export=NONE ./burn\n");
  writeFile(ann.path("burn"),
            fmt::format("#!/bin/sh\nsleep $SLURM_LOCALID\n{}\nexit 0\n", kBurnOneSecond));
  std::filesystem::permissions(ann.path("burn"), std::filesystem::perms{0755});
  const std::string id = ann.submit("bsub -K -q away -n 4 -R 'span[ptile=2]' -o out < job");
  EXPECT_NEAR(chargedFor(ann, id).cpuSeconds, 4.2, 0.5) << ann.read("out");
}

}  // namespace
}  // namespace ferry::test
