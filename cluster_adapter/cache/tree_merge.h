// At the origin: writes a tree that has come back from a job into the user's own folder. It runs in
// a helper, as that user.
#pragma once

#include <functional>
#include <string>

#include "cluster_adapter/spool/files.h"
#include "cluster_adapter/spool/returned_links.h"
#include "schema/job.h"

namespace ferry {

enum class MergeRule : std::uint8_t {
  Workspace,  // A file that has changed here since the job took it is never lost.
  Replace,    // `bsub -f` with `<`.
  Append,     // `bsub -f` with `<<`.
};

struct TreeMerge {
  std::string source;  // In the kept copy, with its listing beside it.
  std::string target;  // A folder that exists.
  AttemptKey key;
  ReturnedLinks links;
  MergeRule rule = MergeRule::Workspace;
  // Which paths the job may write. The tree is a peer's word, and others are not applied.
  std::function<bool(const std::string& path, bool isFolder)> allows;
  std::string command;  // As in ApplyChanges.
  bool withoutRemovals = false;
  Heartbeat heartbeat;
};

// Returns what could not be done as asked, in words, or nothing. Each file appears whole, nothing
// is written through a link, and however often this is cut short and repeated, each change is made
// once. The source is removed unless it holds something that has no other place.
std::string mergeTree(const TreeMerge& merge);

}  // namespace ferry
