#include "cluster_adapter/spool/spool_room.h"

#include <fmt/core.h>
#include <sys/statvfs.h>

#include <algorithm>
#include <cerrno>
#include <stdexcept>

#include "schema/bounds.h"

namespace ferry {

std::optional<FreeRoom> freeRoomAt(const std::string& folder) {
  struct statvfs disk{};
  if (::statvfs(folder.c_str(), &disk) != 0 || disk.f_blocks == 0) return std::nullopt;
  return FreeRoom{.bytes = disk.f_bavail * disk.f_frsize,
                  .files = disk.f_files == 0 ? UINT64_MAX : disk.f_favail};
}

std::uint64_t allowanceOf(std::uint64_t freeBytes, std::uint64_t floorBytes) {
  constexpr std::uint64_t kSharesBelowFloor = 5;
  return std::max({freeBytes - std::min(freeBytes, floorBytes), freeBytes / kSharesBelowFloor,
                   std::min<std::uint64_t>(freeBytes, bounds::kMiB)});
}

void requireRoom(const std::string& folder, std::uint64_t floorBytes, std::uint64_t bytes,
                 std::uint64_t present) {
  const std::optional<FreeRoom> room = freeRoomAt(folder);
  if (!room) return;
  if (const std::uint64_t most = allowanceOf(room->bytes + present, floorBytes); bytes > most) {
    throw std::runtime_error(
        fmt::format("it needs {} bytes, and the spool has room for {}", bytes, most));
  }
}

bool isLackOfRoom(const std::system_error& error) {
  return error.code().value() == ENOSPC || error.code().value() == EDQUOT;
}

}  // namespace ferry
