#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <system_error>

#include "gateway/commands/display.h"
#include "gateway/commands/job_facts.h"
#include "gateway/commands/lsf_commands.h"
#include "gateway/commands/session.h"
#include "gateway/syntax/script.h"
#include "gateway/syntax/submission.h"
#include "gateway/syntax/words.h"
#include "platform/host.h"
#include "schema/bounds.h"
#include "schema/script_file.h"

namespace ferry {
namespace {

using syntax::Submission;

// LSF's exit code of `bsub -K` for a job that never gave one.
constexpr int kNeverRan = 126;

std::string readTypedScript() {
  std::string script;
  for (;;) {
    if (script.empty() || script.ends_with('\n')) writeAll(STDERR_FILENO, "bsub> ");
    const std::string byte = readUpTo(STDIN_FILENO, 1);
    if (byte.empty()) break;
    script += byte;
  }
  complain("");
  return script;
}

std::string readStandardInput() {
  try {
    return ::isatty(STDIN_FILENO) != 0 ? readTypedScript()
                                       : readUpTo(STDIN_FILENO, bounds::kScriptBytes + 1);
  } catch (const std::system_error& error) {
    throw syntax::Error("Cannot read a script from standard input: " + error.code().message());
  }
}

// Empty unless the path names a text file that can be read.
std::string readTextFile(const std::string& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode) ||
      ::access(path.c_str(), R_OK) != 0) {
    return "";
  }
  const Fd file = openFile(path, O_RDONLY);
  const std::string head = readUpTo(file.get(), bounds::kKiB);
  if (head.find('\0') != std::string::npos) return "";
  return head + readUpTo(file.get(), bounds::kScriptBytes);
}

bool isExecutable(const std::string& path) { return ::access(path.c_str(), X_OK) == 0; }

bool shellFinds(const std::string& word, const ClientConfig& config) {
  if (word.find('/') != std::string::npos) return isExecutable(word);
  const std::string path = config.setting("PATH");
  for (std::string_view rest = path; !rest.empty();) {
    if (isExecutable(fmt::format("{}/{}", syntax::takeUntil(rest, ':'), word))) return true;
  }
  return false;
}

// A file without directives stays a command, unless as a command it could only fail.
bool isJobScript(const std::string& word, std::string_view text, const ClientConfig& config) {
  if (syntax::hasDirectives(text)) return true;
  const bool isScript = text.starts_with("#!") || (word.ends_with(".sh") && !text.empty());
  return isScript && (syntax::isSavedForWindows(text) || !shellFinds(word, config));
}

// Returns the path of the file that the job's script is a copy of, if there is one.
std::string takeCommand(Submission& submission, const std::vector<std::string>& words,
                        const ClientConfig& config) {
  if (words.empty()) {
    const std::string text = readStandardInput();
    const std::string script = syntax::cleanScript(text);
    submission.applyDirectives(text);
    submission.setScript(script, syntax::summarizeScript(script));
    return "";
  }
  const std::string command = syntax::joinCommand(words);
  submission.setCommand(command);
  std::string path = words.front();
  std::string text = readTextFile(path);
  const bool parsed = config.enabled("LSB_BSUB_PARSE_SCRIPT") && isJobScript(path, text, config);
  if (text.empty()) {
    // In `bsub "job.sh 1"` the file is only part of the first word.
    path = path.substr(0, path.find(' '));
    text = readTextFile(path);
  }
  if (!parsed && syntax::hasDirectives(text)) {
    complain(
        "Warning: the script's #BSUB lines are ignored. Use bsub < FILE, or bsub FILE with "
        "LSB_BSUB_PARSE_SCRIPT=Y.");
  }
  const bool needsCleaning =
      path.find('/') != std::string::npos && isExecutable(path) && syntax::isSavedForWindows(text);
  if (!parsed && !needsCleaning) return "";
  submission.setScript(syntax::cleanScript(text), command);
  if (parsed) submission.applyDirectives(text);
  return path;
}

// By the name that the user's shell knows it by, which other hosts are likelier to share.
std::string currentFolder() {
  const std::unique_ptr<char, decltype(&std::free)> folder(::get_current_dir_name(), &std::free);
  if (!folder) throwErrno("The current folder");
  return folder.get();
}

std::vector<std::string_view> inheritedEnvironment() {
  std::vector<std::string_view> entries;
  for (char** entry = environ; *entry != nullptr; entry = std::next(entry)) {
    entries.emplace_back(*entry);
  }
  return entries;
}

Submission prepare(const syntax::Arguments& arguments, const ClientConfig& config) {
  // A mistake on the command line is reported before anyone types a script.
  Submission().apply(arguments.options);
  Submission submission;
  Submit& request = submission.request;
  request.queues = syntax::splitWords(config.setting("LSB_DEFAULTQUEUE"));
  request.queuesAreDefault = !request.queues.empty();
  request.project = config.setting("LSB_DEFAULTPROJECT");
  const std::string scriptFile = takeCommand(submission, arguments.operands, config);
  submission.apply(arguments.options);
  request.environment = syntax::buildEnvironment(submission.environment, inheritedEnvironment());
  if (!scriptFile.empty()) {
    request.environment += fmt::format("{}={}", kScriptFileVariable, scriptFile) + '\0';
  }
  request.fromHost = shortHostName();
  request.details.submitDir = currentFolder();
  request.details.umask = ::umask(0);
  return submission;
}

int awaitEnd(Session& session, const JobRef& job) {
  complain("<<Waiting for dispatch ...>>");
  if (session.config.enabled("LSB_SUBK_SHOW_EXEC_HOST")) {
    const std::string host = firstHost(session.client.await({job, true}));
    if (!host.empty()) complain(fmt::format("<<Starting on {}>>", host));
  }
  const JobView ended = session.client.await({job});
  complain("<<Job is finished>>");
  if (ended.state == JobState::Done) return 0;
  const int code = ended.result && ended.result->hasExitCode ? ended.result->exitCode : 0;
  return code == 0 ? kNeverRan : code;
}

// The job exists by now, so no failure may say that it was not submitted.
int follow(Session& session, const Submitted& job, bool waits) {
  try {
    print(fmt::format("Job <{}> is submitted to {}queue <{}>.\n", job.id.value,
                      job.defaultQueue ? "default " : "", printable(job.queue)));
    return waits ? awaitEnd(session, {.id = job.id}) : 0;
  } catch (const std::exception& error) {
    complain(fmt::format("{}. Job <{}> was submitted all the same.", error.what(), job.id.value));
    return kFailed;
  }
}

int runBsub(const syntax::Arguments& arguments) {
  Session session;
  Submission submission = prepare(arguments, session.config);
  try {
    return follow(session, session.client.submit(std::move(submission.request)), submission.waits);
  } catch (const GatewayAway& error) {
    if (!error.requestSent()) throw;
    complain(fmt::format("{}. The job may have been submitted; check with bjobs.", error.what()));
    return kFailed;
  }
}

}  // namespace

constexpr LsfCommand kBsub{.name = "bsub",
                           .summary = "Submit a job",
                           .help = R"(Usage: bsub [options] command [argument ...]
       bsub [options] script [argument ...]
       bsub [options] < script

A script's #BSUB lines give options too. The command line wins.
  -q "queue ..."        the first queue that accepts the job
  -J name               the job's name
  -n min[,max]          the slots that it needs, and the most that it can use
  -R "requirement"      select[mem>4GB && bigmem] rusage[mem=2GB/task] span[ptile=4]
                        order[mem] same[type]; several -R add up
  -gpu "num=2/host"     its GPUs; also /task, :gmodel=name, :mode=...; - for the default
  -m "a b+1 c@west"     the hosts or clusters where it may run
  -x                    hosts to itself, if the queue allows that
  -app profile          the defaults and ceilings of an application in lsb.applications
  -f "local > remote"   copy a file to it; < copies back, << appends back, >< goes both ways
  -o file, -e file      append its output, or its errors, to a file; %J is the job's id
  -oo file, -eo file    the same, overwriting
  -i file               its standard input
  -cwd folder           where it runs
  -env "all, ~A, B=1"   the variables that it takes along: all, none or a list
  -P project            its project
  -G group              its user group
  -W [hours:]minutes    its run limit
  -c [hours:]minutes    its CPU time limit
  -M size[!]            its memory limit, such as 4GB; with ! it is killed as soon as it is past it
  -clusters "a+1 b"     where it may run; also "all ~a"
  -r, -rn               run it again if it is lost, or never; the default is the queue's
  -H                    hold it until bresume
  -K                    wait for it, and exit with its exit code

Example: bsub -J build -n 4 -o build.%J.out make -j4
)",
                           .options = syntax::kSubmitOptions,
                           .run = runBsub,
                           .failureEnding = ". Job not submitted."};

}  // namespace ferry
