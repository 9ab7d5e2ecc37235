// Builds a submission from bsub's arguments and its script.
#include <fmt/core.h>
#include <unistd.h>

#include <system_error>

#include "gateway/client/job_survey.h"
#include "gateway/client/local_time.h"
#include "gateway/client/submit_request.h"
#include "gateway/commands/submit/submitter.h"
#include "gateway/syntax/submit/foreign_directives.h"
#include "gateway/syntax/submit/script.h"
#include "gateway/syntax/words.h"
#include "platform/fd.h"
#include "schema/bounds.h"

namespace ferry {
namespace {

std::string readTypedScript() {
  std::string script;
  for (;;) {
    if (script.empty() || script.ends_with('\n')) writeAll(STDERR_FILENO, "bsub> ");
    const std::string byte = readUpTo(STDIN_FILENO, 1);
    if (byte.empty()) break;
    script += byte;
  }
  printError("");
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

bool isExecutable(const std::string& path) { return ::access(path.c_str(), X_OK) == 0; }

bool shellFinds(const std::string& word, const ClientConfig& config) {
  if (word.find('/') != std::string::npos) return isExecutable(word);
  const std::string path = config.setting("PATH");
  for (std::string_view rest = path; !rest.empty();) {
    if (isExecutable(fmt::format("{}/{}", syntax::takeUntil(rest, ':'), word))) return true;
  }
  return false;
}

// Whether the file should be submitted as a job script. One with no #BSUB lines is run as a plain
// command, unless that would fail.
bool isJobScript(const std::string& word, std::string_view text, const ClientConfig& config) {
  if (syntax::hasDirectives(text)) return true;
  const bool isScript = text.starts_with("#!") || (word.ends_with(".sh") && !text.empty());
  return isScript && (syntax::isSavedForWindows(text) || !shellFinds(word, config));
}

// Sets the submission's command or script, from the operands or from standard input. Returns the
// path of the file that the script was copied from, if there is one.
std::string takeCommand(syntax::ParsedSubmission& submission, const std::vector<std::string>& words,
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
  std::string text = readTextFile(path, bounds::kScriptBytes);
  const bool parsed = config.enabled("LSB_BSUB_PARSE_SCRIPT") && isJobScript(path, text, config);
  if (text.empty()) {
    // In `bsub "job.sh 1"` the file is only part of the first word.
    path = path.substr(0, path.find(' '));
    text = readTextFile(path, bounds::kScriptBytes);
  }
  syntax::refuseForeignScript(text, syntax::Submitter::Bsub);
  if (!parsed && syntax::hasDirectives(text)) {
    printError(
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

}  // namespace

syntax::ParsedSubmission draftJob(const syntax::Arguments& arguments, const ClientConfig& config) {
  // The options are parsed once beforehand, so that a mistake in them is reported before the user
  // types a script.
  syntax::ParsedSubmission{.calendar = nextLocalTime}.apply(arguments.options);
  syntax::ParsedSubmission submission{.calendar = nextLocalTime};
  submission.scriptFile = takeCommand(submission, arguments.operands, config);
  submission.apply(arguments.options);
  applyDefaults(submission.request, config);
  return submission;
}

}  // namespace ferry
