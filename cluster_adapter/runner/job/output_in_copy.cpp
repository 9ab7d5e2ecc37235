#include "cluster_adapter/runner/job/output_in_copy.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <system_error>
#include <vector>

#include "cluster_adapter/output/delivery.h"
#include "cluster_adapter/runner/surroundings/surroundings.h"
#include "schema/logic/job_paths.h"

namespace ferry {
namespace {

// The files that lie in the copy, with their paths in the spool. A link in the copy may lead out.
std::vector<OutputPath> outputsInCopy(const AttemptFolder& folder, const JobManifest& manifest,
                                      const RunStart& start) {
  namespace fs = std::filesystem;
  const JobDetails& details = manifest.details;
  std::vector<OutputPath> outputs;
  if (!details.directOutput || !start.workspaceCopy) return outputs;
  JobManifest withCopy = manifest;
  withCopy.workspaceCopy = true;
  const auto add = [&](const OutputFile& file, Part part) {
    const std::string path =
        resolveJobFile(file.path, manifest.key, wantedWorkDir(manifest.key, manifest.spec, details),
                       details.home, manifest.cluster);
    std::error_code unknown;
    const std::string tree = fs::canonical(workspaceCopyIn(folder).tree(), unknown);
    const std::string real = fs::weakly_canonical(pathOnDisk(folder, withCopy, path), unknown);
    if (!file.path.empty() && !tree.empty() && real.starts_with(tree + '/') &&
        !fs::is_directory(real, unknown))
      outputs.push_back({part, real, file.overwrite});
  };
  add(details.output, Part::Output);
  if (separatesError(details)) add(details.error, Part::Error);
  return outputs;
}

std::string hiddenFileOf(const AttemptFolder& folder, Part part) {
  return outputPath(folder.path(), part) + ".hidden";
}

}  // namespace

void showOutputInCopy(const AttemptFolder& folder, const JobManifest& manifest,
                      const RunStart& start) {
  const UmaskScope jobsOwn(manifest.details.umask & ACCESSPERMS);
  for (const OutputPath& one : outputsInCopy(folder, manifest, start)) {
    makeFolders(parentOf(one.path), ACCESSPERMS);
    if (!one.overwrite) continue;
    const std::string spooled = outputPath(folder.path(), one.part);
    const Fd file = openFile(spooled, O_WRONLY | O_CREAT | O_APPEND, S_IRUSR | S_IWUSR);
    std::rename(one.path.c_str(), hiddenFileOf(folder, one.part).c_str());
    if (::link(spooled.c_str(), one.path.c_str()) != 0) {
      std::rename(hiddenFileOf(folder, one.part).c_str(), one.path.c_str());
      continue;
    }
    if (one.part == Part::Output) checked(::dup2(file.get(), STDOUT_FILENO), "dup2");
    if (one.part == Part::Error || !separatesError(manifest.details))
      checked(::dup2(file.get(), STDERR_FILENO), "dup2");
  }
}

void hideOutputInCopy(const AttemptFolder& folder, const JobManifest& manifest,
                      const RunStart& start) {
  for (const OutputPath& one : outputsInCopy(folder, manifest, start)) {
    std::error_code missing;
    if (std::filesystem::equivalent(one.path, outputPath(folder.path(), one.part), missing))
      ::unlink(one.path.c_str());
    if (!exists(one.path)) std::rename(hiddenFileOf(folder, one.part).c_str(), one.path.c_str());
  }
}

}  // namespace ferry
