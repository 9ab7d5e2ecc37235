#include "cluster_adapter/cache/cache_folder.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <charconv>
#include <ctime>
#include <filesystem>

namespace ferry {

// The time is given outright, since a file server's clock may differ from the gateway's.
void noteUsed(const std::string& path) {
  timespec now{};
  std::timespec_get(&now, TIME_UTC);
  const std::array times{now, now};
  ::utimensat(AT_FDCWD, path.c_str(), times.data(), AT_SYMLINK_NOFOLLOW);
}

std::vector<std::string> namesIn(const std::string& folder) {
  std::vector<std::string> names;
  std::error_code missing;
  for (std::filesystem::directory_iterator entry(folder, missing); entry != end(entry);
       entry.increment(missing))
    names.push_back(entry->path().filename());
  return names;
}

std::uint64_t numberOfName(std::string_view name) {
  constexpr int kHexadecimal = 16;
  std::uint64_t number = 0;
  return std::from_chars(name.begin(), name.end(), number, kHexadecimal).ptr == name.end() ? number
                                                                                           : 0;
}

}  // namespace ferry
