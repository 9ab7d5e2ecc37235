#include "gateway/client/job_survey.h"

#include <fcntl.h>

#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "gateway/syntax/credentials.h"
#include "platform/fd.h"
#include "platform/folder_identity.h"
#include "schema/bounds.h"
#include "schema/file_copies.h"
#include "schema/job_paths.h"

namespace ferry {
namespace {

// The beginning of the command's own file. Empty unless that is a script.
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
  const std::string program = commandPath(details.command);
  const syntax::VariableNames credentials =
      program.empty() ? syntax::VariableNames() : syntax::credentialsIn(environment);
  if (credentials.empty()) return;
  for (const std::string& name :
       syntax::namesUsedIn(programText(details, program, home), credentials))
    if (details.programVariables.size() < bounds::kListEntries)
      details.programVariables.push_back(name);
}

}  // namespace ferry
