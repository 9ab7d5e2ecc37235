#include "tests/system/support/slurm_federation.h"

#include <iostream>

namespace ferry::test {

SlurmFederation::SlurmFederation() {
  set(west, "Gateway", "ADAPTER", "slurm");
  set(west, "Gateway", "SLOTS", "");
  set(west, "Gateway", "BACKEND_POLL", "1");
  west.write("lsb.queues", queueSection("normal", {"RCVJOBS_FROM = east", "EXCLUSIVE = Y"}));
  configureQueues({"EXCLUSIVE = Y"});
}

void SlurmFederation::SetUp() {
  if (const auto why = SlurmSandbox::whyUnavailable()) GTEST_SKIP() << *why;
}

void SlurmFederation::TearDown() {
  if (HasFailure() && slurm && east.isStarted()) {
    std::cout << "What is left:\n"
              << slurm->output("sinfo -N -o '%N %T %C %E' 2>&1; squeue 2>&1 | head -n 20")
              << ann.output(
                     "bjobs -a -o 'id stat exit_reason pend_reason' 2>&1 | "
                     "grep -v -E '(DONE|EXIT) - -' | head -n 20");
  }
  Federation::TearDown();
}

void SlurmFederation::start() {
  if (!west.isStarted()) startWest();
  Federation::start();
}

void SlurmFederation::startWest(const std::string& mounts) {
  if (!slurm) slurm.emplace(slurmOptions);
  west.start("SLURM_CONF=" + shellWord(slurm->confFile()) + " exec " +
             (mounts.empty() ? "" : SlurmSandbox::withMounts(mounts)) + " ferryd");
}

void SlurmFederation::startWithoutSharedFiles() {
  const std::string mounts = "mount -t tmpfs -o mode=755 none " +
                             shellWord(machine.dir() / "home") + " && mount -t tmpfs none " +
                             shellWord(east.envDir());
  slurmOptions.nodePrefix = SlurmSandbox::withMounts(mounts);
  startWest(mounts);
  start();
}

void RootSlurmFederation::SetUp() {
  if (!machine.hasAccounts()) {
    GTEST_SKIP() << "This test needs root and a mount namespace, to make UNIX accounts of its own.";
  }
  SlurmFederation::SetUp();
}

}  // namespace ferry::test
