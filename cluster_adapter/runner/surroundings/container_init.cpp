#include "cluster_adapter/runner/surroundings/container_init.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "cluster_adapter/runner/job/variables.h"
#include "cluster_adapter/runner/parallel/parallel_setup.h"
#include "cluster_adapter/runner/processes/process_tree.h"
#include "cluster_adapter/runner/surroundings/surroundings.h"
#include "cluster_adapter/runner/surroundings/workspace_mount.h"
#include "cluster_adapter/text.h"
#include "platform/host.h"
#include "schema/wire/codec.h"

namespace ferry {
namespace {

// The image's variables describe its software, so they take precedence over the submitter's. These
// are set by the runtime, and describe the session.
bool describesSession(std::string_view name) {
  return isOneOf(name, {"HOME", "USER", "LOGNAME", "PWD", "OLDPWD", "TERM", "LANG", "SHLVL", "_",
                        "PS1", "PROMPT_COMMAND", "HOSTNAME"});
}

Variables variablesInside(const JobCommand& command, const std::string& attemptFolder) {
  Variables variables = variablesOf(command.environment);
  const std::string submittedPath = valueOf(variables, "PATH");
  for (auto& [name, value] : variablesOf(ownEnvironment())) {
    if (!describesSession(name)) variables[name] = std::move(value);
  }
  const std::string programs = pathIn(attemptFolder, "bin-inside");
  makeFolders(programs, S_IRWXU);
  makeNote(pathIn(programs, kBlaunchName), std::string(kRunnerInContainer));
  variables["PATH"] = fmt::format("{}:{}:{}", variables["PATH"], programs, submittedPath);
  variables["LSF_BINDIR"] = programs;
  variables[std::string(kInContainerVariable)] = "Y";
  return variables;
}

[[noreturn]] void becomeJobsProcess(JobCommand command, uid_t uid, gid_t gid) try {
  sigset_t none{};
  ::sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
  if (::geteuid() != uid) enterUserNamespace(0, uid, gid);
  execute(std::move(command));
} catch (const std::exception& error) {
  fmt::print(stderr, "ferry-runner: in the container: {}\n", error.what());
  ::_exit(kCannotRunExit);
}

// When this process ends, the runtime may kill the rest at once.
void awaitLeftoversBriefly() {
  sigset_t child{};
  ::sigemptyset(&child);
  ::sigaddset(&child, SIGCHLD);
  const timespec grace{.tv_sec = std::chrono::floor<Seconds>(kLeftoverGrace).count()};
  for (pid_t ended = 0; (ended = ::waitpid(-1, nullptr, WNOHANG)) >= 0;) {
    if (ended == 0 && ::sigtimedwait(&child, nullptr, &grace) < 0) return;
  }
}

}  // namespace

int runAsContainerInit(std::span<const std::string> arguments) {
  if (arguments.size() != 3) throw std::runtime_error("--init needs a file, a user and a group");
  const std::string& file = arguments[0];
  auto command =
      decode<JobCommand>(readUpTo(openFile(file, O_RDONLY).get(), bounds::kClientFrameBytes));
  ::unlink(file.c_str());
  command.environment = entriesOf(variablesInside(command, parentOf(file)));
  sigset_t all{};
  ::sigfillset(&all);
  ::sigprocmask(SIG_SETMASK, &all, nullptr);
  std::signal(SIGCHLD, SIG_DFL);
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  const pid_t first = checked(::fork(), "fork");
  if (first == 0)
    becomeJobsProcess(std::move(command), leadingNumber(arguments[1]), leadingNumber(arguments[2]));
  ProcessTree::becomeBoundary();
  int status = 0;
  while (checked(::waitpid(-1, &status, 0), "waitpid") != first) {
  }
  awaitLeftoversBriefly();
  return exitCodeOf(status);
}

}  // namespace ferry
