#include "cluster_adapter/runner/helper/listing.h"

#include <climits>
#include <filesystem>
#include <set>

#include "schema/bounds.h"

namespace ferry {

std::string listNames(const std::string& folder, const std::string& prefix,
                      const std::string& after) {
  constexpr std::size_t kNames = bounds::kChunkBytes / (NAME_MAX + 1);
  std::set<std::string> first;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    std::string name = entry.path().filename();
    if (name.starts_with(prefix) && name > after) first.insert(std::move(name));
    if (first.size() > kNames) first.erase(std::prev(first.end()));
  }
  std::string names;
  for (const std::string& name : first) names += name + '/';
  return names;
}

}  // namespace ferry
