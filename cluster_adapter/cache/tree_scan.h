// Makes the listing of a tree on this host. Failures throw std::exception, whose text names the
// file.
#pragma once

#include "cluster_adapter/cache/tree_listing.h"
#include "cluster_adapter/spool/files.h"

namespace ferry {

struct TreeScan {
  std::string top;
  WalkRules rules;
  // An earlier listing of the same tree. Files that have not changed since are not read.
  std::span<const TreeEntry> earlier;
  // If false, a file that has changed is listed with no blocks and no stamp.
  bool readsFiles = true;
  // If set, it is given the blocks of each file that is read, unless that is very large.
  BlockVisitor keep;
  Heartbeat heartbeat = [] {};
};

// Each file is listed as it was at one moment, and one that only grows as it was when its reading
// began. A file that never holds still is a failure, and so is a tree past the bounds of
// platform/files/workspace.h. Sockets, pipes and devices are left out, and are removed from a tree
// that is `owned`.
TreeEntries scanTree(const TreeScan& scan);

// Never zero.
std::uint64_t stampOf(const FileStatus& status);

// Removes the folders that hold nothing, except those that `stays` is true of.
void dropEmptyFolders(TreeEntries& entries, const std::function<bool(const TreeEntry&)>& stays);

}  // namespace ferry
