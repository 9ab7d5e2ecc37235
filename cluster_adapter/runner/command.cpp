#include "cluster_adapter/runner/command.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <system_error>

#include "cluster_adapter/runner/backend_node.h"
#include "cluster_adapter/runner/job/direct_output.h"
#include "cluster_adapter/runner/job/environment.h"
#include "cluster_adapter/runner/job/job_files.h"
#include "cluster_adapter/runner/job/login_shell.h"
#include "cluster_adapter/runner/job/output_in_copy.h"
#include "cluster_adapter/runner/job/script_file.h"
#include "cluster_adapter/runner/job/work_folder.h"
#include "cluster_adapter/runner/limits/process_limits.h"
#include "cluster_adapter/runner/parallel/blaunch.h"
#include "cluster_adapter/runner/parallel/launch_board.h"
#include "cluster_adapter/runner/processes/process_tree.h"
#include "cluster_adapter/runner/srun/job_commands.h"
#include "cluster_adapter/runner/surroundings/surroundings.h"
#include "platform/frames.h"
#include "platform/host.h"
#include "platform/spawn.h"
#include "schema/logic/retry_rules.h"
#include "schema/logic/start_failure.h"
#include "schema/wire/codec.h"

namespace ferry {
namespace {

constexpr int kExitCodeShift = 8;  // In a status of wait().

// The script as its interpreter must see it: `#!` first, if it has one, and LF line ends.
std::string cleanScript(std::string_view script) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (script.starts_with(kByteOrderMark)) script.remove_prefix(kByteOrderMark.size());
  const std::string_view fromText =
      script.substr(std::min(script.find_first_not_of(" \t\r\n"), script.size()));
  if (fromText.starts_with("#!")) script = fromText;
  const std::size_t firstEnd = script.find('\n');
  if (firstEnd == std::string_view::npos || !script.substr(0, firstEnd).ends_with('\r')) {
    return std::string(script);
  }
  std::string clean;
  for (std::size_t i = 0; i < script.size(); ++i) {
    if (!script.substr(i).starts_with("\r\n")) clean += script[i];
  }
  return clean;
}

std::string scriptFor(const JobDetails& details) {
  // The shell must outlast a Ctrl-C that its command handles, as Python and R do.
  const bool interactive = details.interaction != Interaction::None;
  return (interactive ? "trap 'exit $?' INT QUIT; " : "") + details.command + "\n";
}

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t\r") + 1);
}

// Reads `#!` as the kernel does, which makes scripts work on a spool that is mounted noexec.
std::vector<std::string> interpreterOf(std::string_view script) {
  if (!script.starts_with("#!")) return {"/bin/sh"};
  const std::string_view line = trimmed(script.substr(0, script.find('\n')).substr(2));
  if (line.empty()) return {"/bin/sh"};
  const std::string_view program = line.substr(0, line.find_first_of(" \t"));
  std::vector<std::string> words = {std::string(program)};
  if (program.size() < line.size()) words.emplace_back(trimmed(line.substr(program.size())));
  return words;
}

std::vector<std::string> commandWords(const Assignment& assignment, const RunStart& start,
                                      std::string_view script, const std::string& copy) {
  const JobDetails& details = assignment.manifest.details;
  std::vector<std::string> words = interpreterOf(script);
  std::optional<ScriptCall> call = scriptCallOf(assignment.environment, details.command);
  if (!call || assignment.script.empty()) {
    words.push_back(copy);
    if (details.slurm) std::ranges::copy(details.slurm->scriptArguments, std::back_inserter(words));
    return words;
  }
  if (start.workDir != details.submitDir && !call->path.starts_with('/')) {
    call->path = pathIn(details.submitDir, call->path);
  }
  return wordsToRun(*call, words, script, copy);
}

void redirect(const std::string& path, int flags, int stream) {
  checked(::dup2(openFile(path, flags | O_NOCTTY, S_IRUSR | S_IWUSR).get(), stream), path);
}

void redirectInput(const std::string& path) try {
  redirect(path, O_RDONLY, STDIN_FILENO);
} catch (const std::system_error& error) {
  throw StartFailure(EndReason::InputFailed, error.what());
}

void writeHostFile(const AttemptFolder& folder, const Allocation& allocation) {
  std::string lines;
  for (const auto& [host, tasks] : allocation) {
    for (std::uint32_t task = 0; task < tasks; ++task) lines += host + "\n";
  }
  writeFile(folder.file(kHostsFile), lines, S_IRUSR | S_IWUSR);
}

// Scripts reach LSF's other files of a job by adding an ending to $LSB_JOBFILENAME.
void linkJobFiles(const AttemptFolder& folder, std::string_view script) {
  if (script.find("LSB_JOBFILENAME") == std::string_view::npos) return;
  const std::string stem = folder.file(kScriptFile);
  makeNote(stem + ".shell", stem);
  makeNote(stem + ".hostfile", folder.file(kHostsFile));
}

void restoreSignals() {
  for (int signal = 1; signal < NSIG; ++signal) std::signal(signal, SIG_DFL);
  sigset_t none{};
  ::sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
}

[[noreturn]] void giveUp(int runner, const RunStart& start, EndReason reason,
                         const std::string& message, int exitCode) {
  const RunStatus status{.start = start, .result = RunResult{.reason = reason, .message = message}};
  sendFrame(runner, encode(status));
  ::_exit(exitCode);
}

// A job from `sbatch` has no report that would give the cause.
void explainInOutput(const JobDetails& details, const std::exception& failure) {
  if (details.slurm) ::dprintf(STDERR_FILENO, "ferry-runner: error: %s\n", failure.what());
}

// The line goes in a file of that name first, since every user can read a process's arguments.
[[noreturn]] void becomeShell(const AttemptFolder& folder, const Assignment& assignment,
                              std::string_view name, const std::string& line,
                              const Variables& variables) try {
  const std::string path = folder.file(name);
  writeFile(path, line + "\n", S_IRWXU);
  executeInJob(folder, assignment,
               {"/bin/sh", {"/bin/sh", path}, entriesOf(variables), valueOf(variables, "PWD")});
} catch (const std::exception&) {
  ::_exit(kCannotRunExit);
}

// Runs the command of `bsub -E`, and returns its exit code. As a child of the job's first process,
// it inherits the job's limits and streams, and gets its signals.
int runPreExec(const AttemptFolder& folder, const Assignment& assignment, Variables variables) {
  variables["LSB_EXIT_PRE_ABORT"] = std::to_string(kPreExecAbortCode);
  const pid_t child = checked(::fork(), "fork");
  if (child == 0)
    becomeShell(folder, assignment, "pre-exec", assignment.manifest.details.preExec, variables);
  int status = 0;
  checked(::waitpid(child, &status, 0), "waitpid");
  return exitCodeOf(status);
}

}  // namespace

RunStart plannedStart(const JobManifest& manifest, pid_t pid) {
  const Allocation allocation = allocationOf(manifest, variablesOf(ownEnvironment()));
  const bool plain =
      allocation.size() == 1 && totalTasks(allocation) == manifest.spec.jobClass->tasks;
  return {.host = allocation.front().host,
          .pid = static_cast<std::uint32_t>(pid),
          .time = wallNow(),
          .workDir = wantedWorkDir(manifest.key, manifest.spec, manifest.details),
          .home = manifest.account.home,
          .hosts = plain ? std::vector<HostShare>() : sharesOf(allocation),
          .sight = manifest.sight,
          .workspaceCopy = manifest.workspaceCopy,
          .gpus = manifest.gpus};
}

RunRequest freshRequest(const AttemptFolder& folder) {
  refreshFolder(folder.path());
  return folder.request();
}

void becomeCommand(const AttemptFolder& folder, const Assignment& assignment, int runner,
                   const OutputRelay& output, const std::optional<Console>& console,
                   const std::optional<CpuBinding>& binding) {
  const JobManifest& manifest = assignment.manifest;
  const JobDetails& details = manifest.details;
  RunStart start = plannedStart(manifest, ::getpid());
  try {
    restoreSignals();
    // A command goes in a file too, since every user can read a process's arguments.
    const std::string script =
        assignment.script.empty() ? scriptFor(details) : cleanScript(assignment.script);
    writeFile(folder.file(kScriptFile), script, S_IRWXU);
    const Variables inherited = variablesOf(ownEnvironment());
    writeHostFile(folder, taskAllocationOf(manifest, inherited));
    linkJobFiles(folder, script);
    if (isUnderScheduler(manifest)) saveBackendVariables(folder, inherited);
    if (binding) binding->enter();
    output.attach();
    if (console) console->attachOutput();
    start.directOutput = attachDirectOutput(folder, manifest, start);
    showOutputInCopy(folder, manifest, start);

    ::umask(details.umask & ACCESSPERMS);
    enterWorkFolder(folder, manifest, start);
    sendFrame(runner, encode(RunStatus{.start = start}));
    placeInputs(folder, manifest, start);
    makeOutputDir(folder, manifest, start);
    const Variables variables = jobEnvironment(folder, assignment, start, inherited);
    if (!details.preExec.empty()) {
      redirect(std::string(kNullDevice), O_RDONLY, STDIN_FILENO);
      if (const int code = runPreExec(folder, assignment, variables); code != 0)
        giveUp(runner, start, EndReason::PreExecFailed, "", code);
    }
    redirectInput(standardInput(folder, manifest, start));
    if (console) console->attachInput();

    const std::vector<std::string> words =
        commandWords(assignment, start, script, folder.file(kScriptFile));
    // As for the kernel, an interpreter is never sought on the PATH.
    const std::string program = (words[0].find('/') == std::string::npos ? "./" : "") + words[0];
    const JobCommand command{program, words, entriesOf(variables), start.workDir};
    offerLaunchRelay(folder, manifest, runner);
    // The limits come last, since they could keep the job's files from being put in place.
    limitEachProcess(manifest);
    executeInJob(folder, assignment,
                 details.loginShell.empty()
                     ? command
                     : throughLoginShell(details.loginShell, command,
                                         details.slurm ? slurmCommandsFolder(folder) : ""));
  } catch (const StartFailure& failure) {
    explainInOutput(details, failure);
    giveUp(runner, start, failure.reason(), failure.what(), exitCodeBeforeStart(failure.reason()));
  } catch (const std::exception& error) {
    explainInOutput(details, error);
    giveUp(runner, start, EndReason::StartFailed, error.what(), kCannotRunExit);
  }
}

void becomePostExec(const AttemptFolder& folder, const Assignment& assignment,
                    const RunStatus& ended) try {
  const JobDetails& details = assignment.manifest.details;
  const RunResult& result = ended.result.value();
  restoreSignals();
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    redirect(std::string(kNullDevice), O_RDWR, stream);
  ::umask(details.umask & ACCESSPERMS);
  Variables variables =
      jobEnvironment(folder, assignment, ended.start, variablesOf(ownEnvironment()));
  variables["LSB_JOBEXIT_STAT"] = std::to_string(result.exitCode << kExitCodeShift);
  if (callsForRetry(details, result)) variables["LSB_JOBPEND"] = "Y";
  becomeShell(folder, assignment, "post-exec", details.postExec, variables);
} catch (const std::exception&) {
  ::_exit(kCannotRunExit);
}

}  // namespace ferry
