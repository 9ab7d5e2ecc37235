// Unmodified workflow tools, each with a small workflow from the folder `workflows`.
//
// Every workflow runs `square` on 2 and 3 as jobs, adds the results, and has one job that fails.
// It prints what its tool reported. FERRY_CONDA_ENVS names the folder of conda environments.
#include <fmt/core.h>

#include <cstdlib>
#include <filesystem>
#include <ostream>

#include "tests/support/private_network.h"
#include "tests/system/support/slurm_federation.h"

namespace ferry::test {
namespace {

namespace fs = std::filesystem;

struct Tool {
  std::string name;
  std::string command;
  std::string failure;   // How the tool reports the job that fails.
  std::string exitCode;  // Of that job.
  std::string conda;     // The environment that it needs, if any.
  bool listensEverywhere = false;
};

void PrintTo(const Tool& tool, std::ostream* out) { *out << tool.name; }

std::vector<Tool> jobPerTaskTools() {
  return {{"batchtools", "Rscript workflow.R", "expired: 3\n", "3"},
          {"toil", "/usr/bin/python3 workflow.py", "failed: broken\n", "1"},
          {"snakemake", "sh workflow.sh", "Error in rule broken", "1"}};
}

Tool cylc() { return {"cylc", "sh workflow.sh", "broken, 1, failed\n", "3", "cylc", true}; }

// Their jobs are workers, which take tasks until they are killed.
std::vector<Tool> workerTools() {
  return {{"dask", "python workflow.py", "failed: KilledWorker\n", "3", "workers"},
          {"parsl", "python workflow.py", "failed: BadStateException, block MISSING\n", "3",
           "workers"}};
}

std::string condaEnvironments() {
  const char* folder = ::secure_getenv("FERRY_CONDA_ENVS");
  return folder == nullptr ? "" : folder;
}

// The workflows keep to 127.0.0.1. As root, there is no other network either.
template <class Fixture>
class WithTool : private PrivateNetwork, public Fixture, public testing::WithParamInterface<Tool> {
 protected:
  void SetUp() override {
    if (!GetParam().conda.empty() && condaEnvironments().empty()) {
      GTEST_SKIP() << "This test needs FERRY_CONDA_ENVS, which deploy/check sets if it finds "
                      "micromamba, mamba or conda.";
    }
    if (GetParam().listensEverywhere && !hasPrivateNetwork())
      GTEST_SKIP() << "This test needs a network of its own, which needs root.";
    Fixture::SetUp();
    if (Fixture::IsSkipped()) return;
    // By way of the test's folder, since its users may not be able to read the checkout.
    const std::string copy = this->machine.dir() / "workflows";
    fs::copy(FERRY_WORKFLOWS, copy, fs::copy_options::recursive);
    this->east.output("chmod -R a+rX workflows");
    this->ann.output(fmt::format("cp {0}/square {0}/{1}/* .", shellWord(copy), GetParam().name));
    this->east.write("lsb.params", section("Parameters", {"DEFAULT_QUEUE = away"}));
  }

  void startWorkflow() {
    const std::string& conda = GetParam().conda;
    const std::string path =
        conda.empty() ? "" : shellWord(condaEnvironments()) + "/" + conda + "/bin:";
    workflow_ = this->ann.spawn(fmt::format(
        R"sh(unset LSB_NTRIES; eval "$(ferry env)"
             export HOME="$PWD" USER="$(id -un)" LANG=C.UTF-8 PATH={}"$PATH"
             exec {} > report 2>&1)sh",
        path, GetParam().command));
  }

  // Returns early if the workflow ends. These tools can take minutes to start on a busy machine.
  void awaitFile(const std::string& name) {
    constexpr int kStepMillis = 100;
    for (int waited = 0; waited < kPatienceMillis; waited += kStepMillis) {
      if (fs::exists(this->ann.path(name)) || workflow_->wait(kStepMillis)) return;
    }
  }

  void expectCompleted() {
    const User& user = this->ann;
    const std::optional<int> exitCode = workflow_->wait(kPatienceMillis);
    const std::string report = user.read("report");
    SCOPED_TRACE(user.output("bjobs -a -l; tail -n 30 logs/* 2>&1 || true"));
    ASSERT_EQ(exitCode, 0) << report;
    EXPECT_THAT(report, AllOf(HasSubstr("total: 13\n"), HasSubstr(GetParam().failure)));
    EXPECT_EQ(user.output("sort runs"), "2 at west\n3 at west\n");
    user.awaitOutput("bjobs 2>&1", "No unfinished job found\n");
    EXPECT_EQ(user.line("bjobs -a -noheader -o forward_cluster | sort -u"), "west");
    EXPECT_THAT(user.output("bjobs -a -noheader -o 'stat exit_code'"),
                HasSubstr("EXIT " + GetParam().exitCode + "\n"));
  }

 private:
  static constexpr int kPatienceMillis = 900'000;

  std::unique_ptr<ChildProcess> workflow_;
};

using Forwarded = WithTool<Federation>;
using OnSlurm = WithTool<SlurmFederation>;

TEST_P(Forwarded, CompletesAWorkflowAndReportsTheJobThatFails) {
  start();
  startWorkflow();
  expectCompleted();
}

TEST_P(OnSlurm, CompletesAWorkflowWhoseJobsEndWhileItsGatewayIsDead) {
  start();
  ann.output("touch hold");
  startWorkflow();
  awaitFile("runs");
  ASSERT_NE(slurm->output("squeue -h"), "") << ann.read("report");
  east.stop(SIGKILL);
  ann.output("rm hold");
  awaitThat("Slurm has no job left", [&] { return slurm->output("squeue -h").empty(); });
  east.start();
  expectCompleted();
}

INSTANTIATE_TEST_SUITE_P(JobPerTask, Forwarded, testing::ValuesIn(jobPerTaskTools()),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Scheduler, Forwarded, testing::Values(cylc()),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Workers, Forwarded, testing::ValuesIn(workerTools()),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(JobPerTask, OnSlurm, testing::ValuesIn(jobPerTaskTools()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace ferry::test
