// Where things are in one user's cache for one origin. docs/internals/cache.md describes each file.
#pragma once

#include <fmt/core.h>

#include <string>

#include "cluster_adapter/spool_layout.h"
#include "platform/hash.h"
#include "schema/cache.h"

namespace ferry {

inline std::string hexName(std::uint64_t number) { return fmt::format("{:016x}", number); }

struct CacheFolder {
  static CacheFolder of(const UserSpool& spool, const CacheScope& scope) {
    return {pathIn(spool.cache(), hexName(digestOf(scope.origin + '/' + scope.user)))};
  }

  [[nodiscard]] std::string packs() const { return pathIn(root, "packs"); }
  [[nodiscard]] std::string pack(PackId id) const { return pathIn(packs(), hexName(id.value)); }
  [[nodiscard]] std::string listings() const { return pathIn(root, "listings"); }
  [[nodiscard]] std::string copies() const { return pathIn(root, "copies"); }
  [[nodiscard]] std::string datasets() const { return pathIn(root, "datasets"); }

  std::string root;
};

// A pack's index has the pack's name with this ending.
inline constexpr std::string_view kIndexEnd = ".index";

// Makes now the time at which an entry of the cache was last used. It never fails.
void noteUsed(const std::string& path);

// The names in a folder, or none if it is missing.
std::vector<std::string> namesIn(const std::string& folder);

// The number that hexName() made a name from, or 0.
std::uint64_t numberOfName(std::string_view name);

}  // namespace ferry
