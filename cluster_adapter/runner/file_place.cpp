#include "cluster_adapter/runner/file_place.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "platform/boot_id.h"

namespace ferry {
namespace {

// NFS, Lustre, GPFS, CephFS and BeeGFS, whose servers give a folder one handle for all clients.
constexpr std::array<std::int64_t, 5> kNetworkTypes = {0x6969, 0x0BD00BD0, 0x47504653, 0x00C36400,
                                                       0x19830326};

// Unlike an inode number, a handle is not given again to a later folder. Empty if there is none.
std::string handleOf(const std::string& folder) {
  alignas(file_handle) std::array<char, sizeof(file_handle) + MAX_HANDLE_SZ> room{};
  auto* handle = reinterpret_cast<file_handle*>(room.data());
  handle->handle_bytes = MAX_HANDLE_SZ;
  int mount = 0;
  if (::name_to_handle_at(AT_FDCWD, folder.c_str(), handle, &mount, 0) != 0) return "";
  return {room.data(), sizeof(file_handle) + handle->handle_bytes};
}

std::string identityOf(const std::string& folder) {
  struct stat status {};
  struct statfs system {};
  if (::stat(folder.c_str(), &status) != 0 || ::statfs(folder.c_str(), &system) != 0) return "";
  const std::string handle = handleOf(folder);
  // Root's folders, the top one above all, may be numbered alike on unrelated servers.
  if (std::ranges::count(kNetworkTypes, system.f_type) > 0 && !handle.empty() &&
      status.st_uid != 0) {
    return fmt::format("{} {} {}", system.f_type, status.st_ino, handle);
  }
  // Hosts that were made from one image agree in everything that is on their disks.
  const std::string boot = bootId();
  return boot.empty() ? "" : fmt::format("{} {} {} {}", boot, status.st_dev, status.st_ino, handle);
}

}  // namespace

std::string placeOf(const std::string& path) {
  std::error_code unknown;
  const std::filesystem::path real = std::filesystem::weakly_canonical(path, unknown);
  const std::string folder = identityOf(real.parent_path());
  return folder.empty() ? "" : fmt::format("{}/{}", folder, real.filename().string());
}

}  // namespace ferry
