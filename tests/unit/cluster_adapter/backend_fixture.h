// A ClusterDriver in front of each kind of back end, and the things that can happen to that back
// end.
#pragma once

#include "tests/support/machine.h"
#include "tests/support/scripted_lsf.h"
#include "tests/support/slurm_sandbox.h"
#include "tests/unit/cluster_adapter/driver_fixture.h"

namespace ferry::test {

enum class Backend : std::uint8_t { Local, Slurm, IbmLsf, RelativeOfLsf };

void PrintTo(Backend backend, std::ostream* out);

class BackendTest : public DriverTest, public testing::WithParamInterface<Backend> {
 protected:
  void SetUp() override;

  // These are for a back end with a queue of its own.
  void holdJobs() const;
  void releaseJobs() const;
  void cancelInBackend(const std::string& id) const;
  // For a job that is held. Its id is given out again.
  void forgetInBackend(const std::string& id) const;
  void takeDown() const;
  void bringUp() const;
  [[nodiscard]] bool isQueued(const std::string& id) const;

  // Returns the latest observation, once it shows the state.
  Observation awaitBackend(const TestJob& job, BackendState state);
  // Returns the first report of the capacity that has hosts and no problem.
  BackendCapacity awaitHosts();
  // Returns the first that has a problem.
  std::string awaitProblem();

  Machine machine;
  std::optional<SlurmSandbox> slurm;
  std::optional<ScriptedLsf> lsf;
};

}  // namespace ferry::test
