// The fixture of the system tests that have real Slurm behind a gateway.
#pragma once

#include "tests/support/slurm_sandbox.h"
#include "tests/system/support/federation.h"

namespace ferry::test {

// West hands its jobs to Slurm, which has the nodes s1 to s3 with four CPUs each. s2 has Mem24 and
// two GPUs. Every queue has EXCLUSIVE=Y. A test is skipped where Slurm cannot run.
class SlurmFederation : public Federation {
 protected:
  SlurmFederation();
  void SetUp() override;
  void TearDown() override;

  // Starts Slurm and the gateways, as far as they are not started, and waits for east's links.
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): the base must not call this one.
  void start();
  // Starts Slurm if need be, then west, also after west.stop(). With `mounts`, which needs root,
  // west has a mount namespace of its own, where that line runs first.
  void startWest(const std::string& mounts = "");
  // Like start(), but west and its nodes see neither the home folders nor east's. It needs root.
  void startWithoutSharedFiles();

  SlurmSandbox::Options slurmOptions;  // A test may change them until Slurm starts.
  std::optional<SlurmSandbox> slurm;
};

// For tests that need several accounts or a mount namespace.
class RootSlurmFederation : public SlurmFederation {
 protected:
  void SetUp() override;
};

}  // namespace ferry::test
