#include "cluster_adapter/runner/job/temporary_folder.h"

#include <fmt/core.h>

#include <cstdlib>
#include <system_error>

#include "cluster_adapter/spool/files.h"

namespace ferry {

// The name is random, since every user can write to the parent.
TemporaryFolder::TemporaryFolder(JobManifest& manifest) {
  const auto& [variable, parent] = manifest.temporaryFolders;
  path_ =
      fmt::format("{}/{}.tmpdir.XXXXXX", parent.empty() ? "/tmp" : parent, manifest.key.id.value);
  if (::mkdtemp(path_.data()) == nullptr) throwErrno("the temporary folder " + path_);
  manifest.siteEnvironment.push_back(variable + '=' + path_);
}

TemporaryFolder::~TemporaryFolder() {
  try {
    removeTree(path_, [] {});
  } catch (const std::system_error&) {
    // What cannot be removed is left to the site's own cleaning of that disk.
  }
}

}  // namespace ferry
