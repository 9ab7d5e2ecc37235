// A job that runs again never overlaps what is left of its first run.
#include <fmt/core.h>

#include "tests/support/scripted_lsf.h"
#include "tests/system/support/slurm_federation.h"

namespace ferry::test {
namespace {

// The first run holds a lock, in a session of its own. A later one fails if that is still held.
std::string submitRerunnable(const User& user, const std::string& options) {
  writeFile(user.path("twice.sh"),
            "[ -e runner ] && exec flock -n lock true\n"
            "timeout 600 setsid flock lock sh -c \"echo $PPID > runner; sleep 600\"; true\n");
  const std::string id = user.submit("bsub -r " + options + " < twice.sh");
  awaitThat("the first run has the lock", [&] { return user.read("runner").ends_with('\n'); });
  return id;
}

void expectCleanRerun(const User& user, const std::string& id) {
  user.awaitOutput("bjobs -noheader -o stat " + id, testing::AnyOf("DONE\n", "EXIT\n"));
  EXPECT_EQ(user.fields(id, "stat"), "DONE");
}

using Rerun = Federation;
using RerunOnSlurm = SlurmFederation;

TEST_F(Rerun, AfterItsRunnerIsKilled) {
  start();
  const std::string id = submitRerunnable(ann, "");
  ann.output("kill -9 $(cat runner)");
  expectCleanRerun(ann, id);
}

TEST_F(Rerun, AfterItsRunnerIsKilledWhileTheGatewayIsDown) {
  start();
  const std::string id = submitRerunnable(ann, "");
  east.stop(SIGKILL);
  ann.output("kill -9 $(cat runner)");
  east.start();
  expectCleanRerun(ann, id);
}

TEST_F(Rerun, AfterItsBackEndHasForgottenARunThatGoesOn) {
  const ScriptedLsf lsf(LsfFlavour::Ibm);
  set(west, "Gateway", "ADAPTER", "lsf");
  set(west, "Gateway", "SLOTS", "");
  set(west, "Gateway", "BACKEND_POLL", "1");
  lsf.setNextId(500);
  west.start(fmt::format("PATH=$PATH:{} LSF_ENVDIR={} exec ferryd", lsf.binDir(), lsf.envDir()));
  start();
  ann.awaitOutput("lshosts", HasSubstr("bigmem"));
  const std::string id = submitRerunnable(ann, "-q away");
  ann.await(id, "RUN west");
  // The rerun then starts at home, sooner than a runner notices that its folder has gone.
  east.write("lsb.queues", queueSection("normal") + queueSection("away"));
  reconfigure(east);
  lsf.purge("500");
  expectCleanRerun(ann, id);
}

TEST_F(RerunOnSlurm, NothingIsLeftOfAKilledRunnerThoughSlurmAndTheGatewayMissIt) {
  start();
  submitRerunnable(ann, "-q away");
  west.stop(SIGKILL);
  ann.output("kill -9 $(cat runner)");
  ann.awaitOutput("flock -n lock echo free", "free\n");
}

}  // namespace
}  // namespace ferry::test
