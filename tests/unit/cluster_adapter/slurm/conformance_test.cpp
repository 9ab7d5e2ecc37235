// Runs the tests that every back end must pass against real Slurm.
#include "tests/support/slurm_sandbox.h"
#include "tests/unit/cluster_adapter/backend_fixture.h"

namespace ferry::test {
namespace {

class TestSlurm : public TestScheduler {
 public:
  void configure(DriverSettings& settings) const override {
    settings.environment.push_back("SLURM_CONF=" + slurm_.confFile());
  }

  [[nodiscard]] bool hasEnded(const std::string& id) const override {
    const std::string state = stateOf(id);
    return state == "COMPLETED\n" || state == "CANCELLED\n";
  }
  [[nodiscard]] bool isQueued(const std::string& id) const override {
    return stateOf(id) == "PENDING\n";
  }

  void holdJobs() const override { slurm_.output("scontrol update partition=batch state=down"); }
  void releaseJobs() const override { slurm_.output("scontrol update partition=batch state=up"); }
  void cancel(const std::string& id) const override { slurm_.output("scancel " + id); }
  void takeDown() const override { slurm_.killController(); }
  void bringUp() const override { slurm_.revive(); }

  void forget(const std::string& /*id*/) const override {
    slurm_.killController();
    slurm_.output(
        R"sh(cd "$(sed -n 's/^StateSaveLocation=//p' "$SLURM_CONF")" && rm -f job_state*)sh");
    slurm_.revive();
  }

 private:
  [[nodiscard]] std::string stateOf(const std::string& id) const {
    return slurm_.output("squeue -h -t all -o %T -j " + id);
  }

  SlurmSandbox slurm_{{.nodes = 2, .extraConf = "MessageTimeout=2"}};
};

BackendSetup realSlurm() {
  return {.adapter = "slurm",
          .name = "Slurm",
          .start = [] { return std::make_unique<TestSlurm>(); },
          .whyUnavailable = SlurmSandbox::whyUnavailable};
}

FERRY_TEST_BACKEND(slurm, realSlurm());

}  // namespace
}  // namespace ferry::test
