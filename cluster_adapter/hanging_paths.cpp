#include "cluster_adapter/hanging_paths.h"

#include <algorithm>

namespace ferry {

void HangingPaths::add(std::string_view path) {
  ++count_;
  for (std::size_t end = path.find('/', 1); end != std::string_view::npos; end = path.find('/', end + 1))
    folders_.emplace(path.substr(0, end));
}

std::size_t HangingPaths::sharedFolders(std::string_view path) const {
  std::size_t shared = 0;
  for (std::size_t end = path.find('/', 1);
       end != std::string_view::npos && folders_.contains(path.substr(0, end)); end = path.find('/', end + 1))
    ++shared;
  return shared;
}

// Work starts a few at a time before it is seen to hang, so each folder makes a larger difference
// than that.
bool HangingPaths::hasRoom(std::size_t shared) const {
  constexpr std::size_t kMostHanging = 96;
  constexpr std::size_t kLessForEachFolder = 9;
  constexpr std::size_t kMostFolders = 9;
  return count_ < kMostHanging - kLessForEachFolder * std::min(shared, kMostFolders);
}

}  // namespace ferry
