// Decides how much of the spool's disk one job may take. The floor is the free space that is kept
// for the store and other jobs.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <system_error>

namespace ferry {

struct FreeRoom {
  std::uint64_t bytes = 0;
  std::uint64_t files = 0;
};

// Nothing if the file system cannot say.
std::optional<FreeRoom> freeRoomAt(const std::string& folder);

// What one job may write, of `freeBytes`: all that is above the floor, or else a fifth. So jobs
// that write little still finish on a disk that is below its floor.
std::uint64_t allowanceOf(std::uint64_t freeBytes, std::uint64_t floorBytes);

// Throws std::runtime_error if a file in `folder` that holds `present` bytes may not grow to
// `bytes`.
void requireRoom(const std::string& folder, std::uint64_t floorBytes, std::uint64_t bytes,
                 std::uint64_t present);

// Whether the disk or the user's quota is full.
bool isLackOfRoom(const std::system_error& error);

}  // namespace ferry
