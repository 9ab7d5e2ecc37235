#include "gateway/client/output_folders.h"

#include <filesystem>
#include <system_error>

#include "schema/logic/job_paths.h"

namespace ferry {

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

}  // namespace ferry
