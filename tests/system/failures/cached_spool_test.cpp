// The spool on a file system whose clients cache what they have seen, as those of NFS do.
#include <fmt/core.h>

#include "tests/support/mounts.h"
#include "tests/system/support/slurm_federation.h"

namespace ferry::test {
namespace {

// West's gateway and Slurm's nodes each have a mount of their own, at the same path.
class CachedSpool : public RootSlurmFederation {
 protected:
  void SetUp() override {
    if (const auto why = CachingMount::whyUnavailable()) GTEST_SKIP() << *why;
    RootSlurmFederation::SetUp();
    if (IsSkipped()) return;
    const std::string spool = west.envDir() + "/spool";
    const std::string ofNodes = machine.dir() / "node-spool";
    atGateway.emplace(machine.dir() / "served", spool);
    atNodes.emplace(machine.dir() / "served", ofNodes);
    // No poll falls due, so the gateway must learn of starts and ends from the spool alone.
    set(west, "Gateway", "BACKEND_POLL", "3600");
    slurmOptions.nodes = 1;
    slurmOptions.nodePrefix = SlurmSandbox::withMounts(
        fmt::format("mount --bind {} {}", shellWord(ofNodes), shellWord(spool)));
    start();
  }

  std::optional<CachingMount> atGateway;
  std::optional<CachingMount> atNodes;
};

TEST_F(CachedSpool, AJobThatSucceedsRunsOnceAndAllItsOutputArrives) {
  const GatedJob job = ann.submitGated("-q away -r");
  job.awaitStart();
  ann.awaitOutput("bpeek " + job.id, HasSubstr("begins"));
  job.release();
  ann.await(job.id, "DONE west");
  EXPECT_EQ(job.runs(), "west\n");
  EXPECT_THAT(ann.output("bpeek " + job.id), HasSubstr("begins\nends\n"));
}

TEST_F(CachedSpool, AJobThatHasEndedIsNotLost) {
  const GatedJob job = ann.submitGated("-q away", 3);
  job.awaitStart();
  job.release();
  ann.await(job.id, "EXIT west");
  EXPECT_EQ(ann.fields(job.id, "exit_code"), "3");
}

TEST_F(CachedSpool, RequestsAndInputReachTheRunner) {
  const GatedJob job = ann.startGated("west", "-q away");
  for (const auto& [command, state] :
       {std::pair("bstop", "USUSP"), std::pair("bresume", "RUN"), std::pair("bkill", "EXIT")}) {
    ann.output(fmt::format("{} {}", command, job.id));
    ann.await(job.id, fmt::format("{} west", state));
  }
  EXPECT_THAT(ann.fields(job.id, "exit_reason"), HasSubstr("TERM_OWNER"));
  EXPECT_THAT(ann.output("echo typed | bsub -I -q away tr a-z A-Z"), HasSubstr("TYPED"));
}

}  // namespace
}  // namespace ferry::test
