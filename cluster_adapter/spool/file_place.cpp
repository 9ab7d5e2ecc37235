#include "cluster_adapter/spool/file_place.h"

#include <fmt/core.h>

#include <filesystem>

#include "platform/files/folder_identity.h"

namespace ferry {

std::string placeOf(const std::string& path) {
  std::error_code unknown;
  const std::filesystem::path real = std::filesystem::weakly_canonical(path, unknown);
  const std::uint64_t folder = lastingIdentityOf(real.parent_path());
  return folder == 0 ? "" : fmt::format("{}/{}", folder, real.filename().string());
}

}  // namespace ferry
