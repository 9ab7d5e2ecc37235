#include "cluster_adapter/hanging_paths.h"

#include <algorithm>

namespace ferry {

void HangingPaths::add(std::string_view path) {
  ++count_;
  for (std::size_t end = path.find('/', 1); end != std::string_view::npos;
       end = path.find('/', end + 1))
    ++folders_[std::string(path.substr(0, end))];
}

std::size_t HangingPaths::sharedFolders(std::string_view path) const {
  std::size_t shared = 0;
  for (std::size_t end = path.find('/', 1);
       end != std::string_view::npos && folders_.contains(path.substr(0, end));
       end = path.find('/', end + 1))
    ++shared;
  return shared;
}

bool HangingPaths::isAmong(std::string_view path) const {
  return std::ranges::all_of(folders_, [&](const auto& folder) {
    return folder.second < count_ || path.starts_with(folder.first + '/');
  });
}

// Each folder makes a larger difference than the work that starts at once.
bool HangingPaths::hasRoom(std::size_t shared) const {
  constexpr std::size_t kMostBatches = 14;
  constexpr std::size_t kMostFolders = 10;
  return count_ < (atOnce_ + 1) * (kMostBatches - std::min(shared, kMostFolders));
}

}  // namespace ferry
