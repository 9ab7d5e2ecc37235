#include "gateway/client/job_survey.h"

#include <fcntl.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "gateway/syntax/submit/credentials.h"
#include "gateway/syntax/words.h"
#include "platform/fd.h"
#include "platform/folder_identity.h"
#include "schema/bounds.h"
#include "schema/logic/file_copies.h"
#include "schema/logic/job_paths.h"

namespace ferry {
namespace {

// The beginning of a file that the command names. Empty unless that is text.
std::string programText(const JobDetails& details, const std::string& program,
                        const std::string& home) {
  const std::string workDir = resolveJobFile(details.workDir, {}, details.submitDir, home);
  const std::string path = std::filesystem::path(workDir) / program;
  std::error_code unknown;
  if (!std::filesystem::is_regular_file(path, unknown)) return "";
  const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  const std::string head = file ? readUpTo(file.get(), bounds::kKiB) : "";
  if (head.empty() || head.find('\0') != std::string::npos) return "";
  return head + readUpTo(file.get(), bounds::kMiB);
}

}  // namespace

std::string likelyHome() {
  const char* home = ::secure_getenv("HOME");
  return home != nullptr && *home == '/' ? home : "/";
}

void surveyJob(JobDetails& details, std::string_view environment, const std::string& home) {
  details.survey = surveyFolders(details.submitDir, details.workDir, home);
  details.programVariables.clear();
  const syntax::VariableNames credentials = syntax::credentialsIn(environment);
  if (credentials.empty()) return;
  // In `python3 -u train.py`, the script is one of the first arguments.
  constexpr std::size_t kLeadingWords = 4;
  std::vector<std::string> candidates =
      syntax::splitWords(std::string_view(details.command).substr(0, bounds::kKiB));
  candidates.resize(std::min(candidates.size(), kLeadingWords));
  candidates.push_back(commandPath(details.command));
  syntax::VariableNames used;
  for (const std::string& file : candidates)
    used.merge(syntax::namesUsedIn(programText(details, file, home), credentials));
  for (const std::string& name : used) {
    if (details.programVariables.size() < bounds::kListEntries)
      details.programVariables.push_back(name);
  }
}

}  // namespace ferry
