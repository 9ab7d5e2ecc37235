// What an ended attempt held counts as free, although Slurm still shows it as running.
#include "cluster_adapter/slurm/cluster_view.h"

#include <gtest/gtest.h>

#include "platform/host.h"
#include "tests/support/temp_dir.h"

namespace ferry::slurm {
namespace {

// The attempt `tag` runs on 6 of the node's 8 CPUs.
constexpr std::string_view kSqueue = R"sh(#!/bin/sh
mark=$(echo "$SQUEUE_FORMAT2" | grep -o '<[0-9a-f]*>' | head -n 1)
echo '7@5@RUNNING@0@6@batch@x@@None@n1@0:09@5@/spool/5/tag@1@N/A@cpu=6,node=1@' | sed "s/@/$mark/g"
)sh";
constexpr std::string_view kScontrol = R"sh(#!/bin/sh
case "$*" in
  *partition) echo 'PartitionName=batch Default=YES MaxTime=UNLIMITED State=UP' ;;
  *node) echo 'NodeName=n1 CPUAlloc=6 CPUEfctv=8 CPUTot=8 RealMemory=1000 State=MIXED Partitions=batch' ;;
esac
)sh";

TEST(SlurmView, CountsTheRoomOfAReleasedAttemptAsFreeUnlessItIsLaunchedAgain) {
  const test::TempDir dir;
  for (const auto& [name, script] : {std::pair("squeue", kSqueue), {"scontrol", kScontrol}}) {
    test::writeFile(dir / name, script);
    std::filesystem::permissions(dir / name, std::filesystem::perms::owner_all);
  }
  EventLoop loop;
  Commands commands(loop);
  commands.adopt({.spoolDir = "/spool",
                  .helperProgram = FERRY_RUNNER,
                  .environment = {"PATH=/usr/bin:/bin"},
                  .binDir = dir.path()});
  ClusterView view(commands);
  const auto freeSlotsAtNextPoll = [&] {
    std::optional<Poll> found;
    view.poll([&](Poll poll) { found = std::move(poll); });
    while (!found) loop.runOnce();
    EXPECT_EQ(found->problem + found->capacity.problem, "");
    return found->capacity.hosts.at(0).freeSlots;
  };
  view.release("tag");
  EXPECT_EQ(freeSlotsAtNextPoll(), 8);
  view.noteLaunch("tag");
  EXPECT_EQ(freeSlotsAtNextPoll(), 2);
}

}  // namespace
}  // namespace ferry::slurm
