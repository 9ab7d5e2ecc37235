// Unmodified workflow tools, each with a small workflow from the folder `workflows`.
//
// Every workflow runs `square` on 2 and 3 as jobs, adds the results, and has one job that fails.
// It takes the front end as its argument, and prints what its tool reported. FERRY_CONDA_ENVS names
// the folder of conda environments.
#include <fmt/core.h>

#include <cstdlib>
#include <filesystem>
#include <ostream>

#include "tests/support/private_network.h"
#include "tests/system/support/slurm_federation.h"
#include "tests/system/support/test_image.h"

namespace ferry::test {
namespace {

namespace fs = std::filesystem;

struct Tool {
  std::string name;  // Also that of its workflow's folder, and of its conda environment.
  std::string command;
  std::string failure;   // How the tool reports the job that fails.
  std::string exitCode;  // Of that job.
  bool fromConda = false;
  bool speaksLsf = true;
  bool listensEverywhere = false;
  bool needsImage = false;
  // Its gateway can be killed at the first task, and the tool still ends well. Others give up on a
  // command that waits, or have workers that outlive their tasks.
  bool outlastsItsGateway = false;
};

std::vector<Tool> tools() {
  const std::string r = "Rscript workflow.R";
  const std::string shell = "sh workflow.sh";
  const std::string debianPython = "/usr/bin/python3 workflow.py";
  const std::string python = "python workflow.py";
  return {{.name = "batchtools",
           .command = r,
           .failure = "expired: 3\n",
           .exitCode = "3",
           .outlastsItsGateway = true},
          {.name = "clustermq",
           .command = r,
           .failure = "failed: Socket timed out",
           .exitCode = "3",
           .fromConda = true},
          {.name = "cromwell",
           .command = shell,
           .failure = "Job squares.broken:NA:1 exited with return code 79",
           .exitCode = "137",
           .fromConda = true},
          {.name = "cylc",
           .command = shell,
           .failure = "broken, 1, failed\n",
           .exitCode = "3",
           .fromConda = true,
           .listensEverywhere = true},
          {.name = "dask",
           .command = python,
           .failure = "failed: KilledWorker\n",
           .exitCode = "3",
           .fromConda = true},
          {.name = "future",
           .command = r,
           .failure = "failed: BatchtoolsExpiration",
           .exitCode = "3",
           .outlastsItsGateway = true},
          {.name = "miniwdl",
           .command = shell,
           .failure = "call failure propagating :: from: \"call-broken\"",
           .exitCode = "137",
           .fromConda = true,
           .needsImage = true,
           .outlastsItsGateway = true},
          {.name = "nipype",
           .command = debianPython,
           .failure = "while executing Node broken",
           .exitCode = "3",
           .outlastsItsGateway = true},
          {.name = "parsl",
           .command = python,
           .failure = "failed: BadStateException, block MISSING\n",
           .exitCode = "3",
           .fromConda = true},
          {.name = "snakemake",
           .command = shell,
           .failure = "Error in rule broken",
           .exitCode = "1",
           .outlastsItsGateway = true},
          {.name = "submitit",
           .command = python,
           .failure = "failed: UncompletedJobError, FAILED\n",
           .exitCode = "3",
           .fromConda = true,
           .speaksLsf = false,
           .outlastsItsGateway = true},
          {.name = "toil",
           .command = debianPython,
           .failure = "failed: broken\n",
           .exitCode = "1",
           .outlastsItsGateway = true}};
}

struct Client {
  Tool tool;
  std::string frontEnd;  // `lsf` or `slurm`.
};

// `deploy/check` selects tests by this name.
void PrintTo(const Client& client, std::ostream* out) {
  *out << client.tool.name << '_' << client.frontEnd;
}

std::vector<Client> clients() {
  std::vector<Client> all;
  for (const Tool& tool : tools()) {
    if (tool.speaksLsf) all.push_back({tool, "lsf"});
    all.push_back({tool, "slurm"});
  }
  return all;
}

std::vector<Client> clientsThatOutlastTheirGateway() {
  std::vector<Client> some = clients();
  std::erase_if(some, [](const Client& client) { return !client.tool.outlastsItsGateway; });
  return some;
}

std::string condaEnvironments() {
  const char* folder = ::secure_getenv("FERRY_CONDA_ENVS");
  return folder == nullptr ? "" : folder;
}

// The workflows keep to 127.0.0.1. As root, there is no other network either.
template <class Fixture>
class WithTool : private PrivateNetwork,
                 public Fixture,
                 public testing::WithParamInterface<Client> {
 protected:
  void SetUp() override {
    if (tool().fromConda && condaEnvironments().empty()) {
      GTEST_SKIP() << "This test needs FERRY_CONDA_ENVS, which deploy/check sets if it finds "
                      "micromamba, mamba or conda.";
    }
    if (tool().listensEverywhere && !hasPrivateNetwork())
      GTEST_SKIP() << "This test needs a network of its own, which needs root.";
    if (tool().needsImage) {
      if (const auto why = whyNoContainers(this->east, "apptainer")) GTEST_SKIP() << *why;
    }
    Fixture::SetUp();
    if (Fixture::IsSkipped()) return;
    // By way of the test's folder, since its users may not be able to read the checkout.
    const std::string copy = this->machine.dir() / "workflows";
    fs::copy(FERRY_WORKFLOWS, copy, fs::copy_options::recursive);
    this->east.output("chmod -R a+rX workflows");
    this->ann.output(fmt::format("cp {0}/square* {0}/{1}/* .", shellWord(copy), tool().name));
    if (tool().needsImage) makeImage(this->ann, "apptainer", "clients");
    this->east.write("lsb.params", section("Parameters", {"DEFAULT_QUEUE = away"}));
  }

  void startWorkflow() {
    const std::string& frontEnd = GetParam().frontEnd;
    const std::string path =
        tool().fromConda ? shellWord(condaEnvironments()) + "/" + tool().name + "/bin:" : "";
    workflow_ = this->ann.spawn(fmt::format(
        R"sh(unset LSB_NTRIES; {}; eval "$(ferry env {})"
             export HOME="$PWD" USER="$(id -un)" LOGNAME="$(id -un)" LANG=C.UTF-8 PATH={}"$PATH"
             exec {} {} > report 2>&1)sh",
        kPathWithRuntimes, frontEnd == "slurm" ? "--slurm" : "", path, tool().command, frontEnd));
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
    EXPECT_THAT(report, AllOf(HasSubstr("total: 13\n"), HasSubstr(tool().failure)));
    EXPECT_EQ(user.output("sort runs"), "2 at west\n3 at west\n");
    user.awaitOutput("bjobs 2>&1", "No unfinished job found\n");
    EXPECT_EQ(user.line("bjobs -a -noheader -o forward_cluster | sort -u"), "west");
    EXPECT_THAT(user.output("bjobs -a -noheader -o 'stat exit_code'"),
                HasSubstr("EXIT " + tool().exitCode + "\n"));
  }

 private:
  static constexpr int kPatienceMillis = 900'000;

  static const Tool& tool() { return GetParam().tool; }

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

INSTANTIATE_TEST_SUITE_P(Tools, Forwarded, testing::ValuesIn(clients()),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Tools, OnSlurm, testing::ValuesIn(clientsThatOutlastTheirGateway()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace ferry::test
