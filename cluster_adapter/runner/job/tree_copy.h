// Copies the folders and patterns of `bsub -f` within one host. Failures throw std::exception.
#pragma once

#include <set>

#include "cluster_adapter/spool/files.h"
#include "platform/files/file_set.h"

namespace ferry {

// Tells which files of a set have been written since some moment.
class TreeSnapshot {
 public:
  // It is empty if the file is missing.
  static TreeSnapshot load(const std::string& path);
  // Notes the set as it is now. Its top need not exist.
  static void save(const FileSet& files, const std::string& path);

  [[nodiscard]] bool has(const FoundEntry& entry) const;

 private:
  std::set<std::uint64_t> states_;
};

struct TreeCopy {
  const FileSet& from;
  std::string to;  // A folder, which is made if it is missing.
  // Puts one regular file in place. Its folder exists.
  std::function<void(const std::string& source, const std::string& target)> copyFile;
  const TreeSnapshot* unless = nullptr;  // What this has is left out.
  // The source is the caller's own. So its links are not followed, and what the target lacks may be
  // moved there whole.
  bool consumesSource = false;
};

struct TreeCopied {
  std::uint64_t matches = 0;  // The entries of the set.
  std::uint64_t copied = 0;
  std::uint64_t bytes = 0;  // Of the files that were copied one by one.
};

TreeCopied copyTree(const TreeCopy& copy);

// Removes the set's entries that `removes` is true of, the folders only if they are then empty.
void removeFromTree(const FileSet& files, const std::function<bool(const FoundEntry&)>& removes);

}  // namespace ferry
