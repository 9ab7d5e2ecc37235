// Finds the workspace that a folder belongs to, and measures it. Failures throw std::exception.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "platform/files/folder_identity.h"
#include "platform/files/ignore_patterns.h"
#include "platform/files/tree_walk.h"

namespace ferry {

inline constexpr std::string_view kWorkspaceMarker = ".ferry-workspace";

// The most that a workspace, or a folder of `bsub -f`, may hold.
inline constexpr std::uint64_t kTreeEntries = 500'000;
inline constexpr std::uint64_t kTreeBytes = std::uint64_t{100} << 30U;

// The names of files that Ferry is still writing begin with this and an attempt's name. They never
// travel.
inline constexpr std::string_view kDraftPrefix = ".ferry.";

// The nearest workspace in or above the folder. A marker counts only if it belongs to the caller,
// or to the owner of a folder that not everyone can write.
std::optional<Workspace> findWorkspace(const std::string& folder);

// The text of the workspace's marker.
std::string readWorkspacePatterns(const std::string& root);

// The rules refer to `patterns`.
WalkRules workspaceRules(const IgnorePatterns& patterns);

// The same for what is sent from `root`. A workspace inside it keeps its own left-out files too.
WalkRules rulesForSending(const std::string& root, const IgnorePatterns& patterns);

// Whether a folder in the workspace is left out of it.
bool leavesOutFolder(const std::string& root, const std::string& folder);

struct TreeSize {
  std::uint64_t entries = 0;
  std::uint64_t bytes = 0;
};

// Adds up a walk, in all and for each entry at the top of the tree.
class TreeTally {
 public:
  // Returns false once there are more than kTreeEntries, so that the walk can end.
  bool add(const FoundEntry& entry);

  [[nodiscard]] const TreeSize& total() const { return total_; }
  // The largest first. The name of a folder ends with a slash.
  [[nodiscard]] std::vector<std::pair<std::string, TreeSize>> largest(
      std::size_t count, std::uint64_t TreeSize::* measure) const;
  // If a bound is exceeded, words that begin with "has more than" and name the largest folders.
  // Otherwise empty.
  [[nodiscard]] std::string excess() const;

 private:
  TreeSize total_;
  std::vector<std::pair<std::string, TreeSize>> parts_;
};

}  // namespace ferry
