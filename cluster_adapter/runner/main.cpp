#include <fmt/core.h>
#include <sys/prctl.h>

#include <exception>
#include <filesystem>

#include "cluster_adapter/command_pool.h"
#include "cluster_adapter/helper_pool.h"
#include "cluster_adapter/node_abilities.h"
#include "cluster_adapter/runner/backend_node.h"
#include "cluster_adapter/runner/helper/helper.h"
#include "cluster_adapter/runner/identity.h"
#include "cluster_adapter/runner/parallel/agent.h"
#include "cluster_adapter/runner/parallel/blaunch.h"
#include "cluster_adapter/runner/parallel/parallel_setup.h"
#include "cluster_adapter/runner/processes/sentinel.h"
#include "cluster_adapter/runner/runner.h"
#include "cluster_adapter/runner/srun/job_commands.h"
#include "cluster_adapter/runner/srun/step_task.h"
#include "cluster_adapter/runner/surroundings/container_init.h"
#include "cluster_adapter/runner/surroundings/surroundings.h"
#include "cluster_adapter/runner/surroundings/workspace_mount.h"
#include "platform/host.h"
#include "platform/version.h"

namespace {

constexpr std::string_view kUsage = R"(Usage: ferry-runner FOLDER

Runs the job in an attempt's spool folder, unless it has been run or taken back.
A gateway starts this program; users need not.

Example: ferry-runner /var/spool/ferry/1000/east.00f3a1b2c4d5e69c.12.0.1
)";

// The roles in which a runner starts this program again. Nothing if the words name none of them.
std::optional<int> runForAJob(std::span<const std::string> words) {
  if (words.size() == 2 && words[1] == ferry::kProbeArgument)
    return ferry::hostAllowsMounts() ? 0 : 1;
  if (words.size() <= 2) return std::nullopt;
  if (words[1] == ferry::kAgentArgument)
    return ferry::runAgent(words[2], words.size() > 3 ? words[3] : "");
  if (words[1] == ferry::kStepTaskArgument) return ferry::runStepTask(words.subspan(2));
  if (words[1] == ferry::kEnterArgument) ferry::enterSurroundings(words.subspan(2));
  if (words[1] == ferry::kInitArgument) return ferry::runAsContainerInit(words.subspan(2));
  return std::nullopt;
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv, argv + argc);
  if (words.empty()) return 2;
  if (const std::optional<int> exitCode = ferry::runAsSlurmCommand(words)) return *exitCode;
  if (ferry::answersVersion({argv, static_cast<std::size_t>(argc)})) return 0;
  if (std::filesystem::path(words[0]).filename() == ferry::kBlaunchName) {
    return ferry::blaunch(std::span(words).subspan(1), ferry::ownEnvironment());
  }
  if (const std::optional<int> exitCode = runForAJob(words)) return *exitCode;
  if (argc == 1 && ferry::runAsAnyBackendsHook()) return 0;
  // Started through /proc/self/exe, it would be listed as "exe".
  ::prctl(PR_SET_NAME, "ferry-runner");
  const std::string argument = argc == 2 ? argv[1] : "";
  if (argument == ferry::kHelperArgument) {
    ferry::serveAsHelper();
  } else if (argument == ferry::kSentinelArgument) {
    ferry::serveAsSentinel();
  } else if (argument == ferry::kCommandArgument) {
    ferry::becomeBackendCommand();
  } else if (!argument.empty() && !argument.starts_with('-')) {
    ferry::runAttempt(argument);
  } else {
    const bool asked = argument == "-h" || argument == "--help";
    fmt::print(asked ? stdout : stderr, "{}", kUsage);
    return asked ? 0 : 2;
  }
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "ferry-runner: {}\n", error.what());
  return 1;
}
