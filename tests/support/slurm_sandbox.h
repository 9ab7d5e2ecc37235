// Real Slurm for one test.
#pragma once

#include "gateway/commands/demo/private_slurm.h"
#include "tests/support/temp_dir.h"

namespace ferry::test {

// A PrivateSlurm in a folder of its own. Made after a Machine, it knows that machine's accounts.
//
//   if (const auto why = SlurmSandbox::whyUnavailable()) GTEST_SKIP() << *why;
//   const SlurmSandbox slurm({.nodes = 2});
class SlurmSandbox : private TempDir, public PrivateSlurm {
 public:
  static std::optional<std::string> whyUnavailable();

  // The path of deploy/slurm-sandbox.
  static std::string script();

  // A nodePrefix that gives each node a mount namespace and runs `mounts` there. It needs root.
  static std::string withMounts(const std::string& mounts);

  explicit SlurmSandbox(const Options& options = {});

  // Runs a line for /bin/sh that must succeed, such as `squeue -h`, and returns its output.
  std::string output(const std::string& line) const;

  // Sends SIGKILL to slurmctld, which loses the state that it has not saved. Jobs keep running.
  void killController() const;
  void revive() const;
};

}  // namespace ferry::test
