#include "gateway/client/job_survey.h"

#include <fcntl.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "gateway/syntax/submit/credentials.h"
#include "gateway/syntax/words.h"
#include "platform/fd.h"
#include "platform/files/folder_identity.h"
#include "schema/bounds.h"
#include "schema/logic/file_copies.h"
#include "schema/logic/job_paths.h"

namespace ferry {

std::string readTextFile(const std::string& path, std::size_t furtherBytes) {
  std::error_code unknown;
  if (!std::filesystem::is_regular_file(path, unknown)) return "";
  const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  const std::string head = file ? readUpTo(file.get(), bounds::kKiB) : "";
  if (head.empty() || head.find('\0') != std::string::npos) return "";
  return head + readUpTo(file.get(), furtherBytes);
}

std::set<std::string> outputFolders(const JobDetails& details) {
  const std::string& home = details.survey.home;
  const std::string workDir = resolveJobFile(details.workDir, {}, details.submitDir, home);
  std::set<std::string> folders;
  for (const OutputFile* file : {&details.output, &details.error}) {
    if (file->path.empty() || file->path.starts_with("/dev/")) continue;
    std::filesystem::path folder = resolveJobFile(file->path, {}, workDir, home);
    std::error_code ignored;
    while (folder.has_relative_path() && !std::filesystem::is_directory(folder, ignored)) {
      folder = folder.parent_path();
    }
    folders.insert(folder);
  }
  return folders;
}

std::string likelyHome() {
  const char* home = ::secure_getenv("HOME");
  return home != nullptr && *home == '/' ? home : "/";
}

JobSurvey::JobSurvey(syntax::VariableNames credentials, std::string home)
    : home_(std::move(home)), credentials_(std::move(credentials)) {}

const syntax::VariableNames& JobSurvey::credentialsNamedIn(const std::string& path) {
  const auto [known, isNew] = namedByFile_.try_emplace(path);
  if (isNew) known->second = syntax::namesUsedIn(readTextFile(path, bounds::kMiB), credentials_);
  return known->second;
}

void JobSurvey::fill(JobDetails& details) {
  const std::string folder = folderToSurvey(details.submitDir, details.workDir, home_);
  const auto [known, isNew] = folders_.try_emplace({details.submitDir, details.workDir});
  if (isNew) known->second = surveyFolders(folder, !details.workDir.empty(), home_);
  details.survey = known->second;
  data_.fill(details);
  details.programVariables.clear();
  if (credentials_.empty()) return;
  // In `python3 -u train.py`, the script is one of the first arguments.
  constexpr std::size_t kLeadingWords = 4;
  std::vector<std::string> candidates =
      syntax::splitWords(std::string_view(details.command).substr(0, bounds::kKiB));
  candidates.resize(std::min(candidates.size(), kLeadingWords));
  candidates.push_back(commandPath(details.command));
  syntax::VariableNames used;
  for (const std::string& file : candidates) {
    const syntax::VariableNames& named = credentialsNamedIn(std::filesystem::path(folder) / file);
    used.insert(named.begin(), named.end());
  }
  for (const std::string& name : used) {
    if (details.programVariables.size() < bounds::kListEntries)
      details.programVariables.push_back(name);
  }
}

}  // namespace ferry
