// What writing many files below one folder needs. Failures throw std::system_error.
#pragma once

#include <string>
#include <vector>

#include "cluster_adapter/spool/files.h"
#include "platform/files/paths.h"
#include "platform/files/tree_walk.h"

namespace ferry {

// Opens folders below a top without following a link. It keeps the latest open.
class FolderCursor {
 public:
  explicit FolderCursor(const std::string& top);

  // The descriptor is valid until the next call. It is negative if a part of the path is missing,
  // or is not a folder.
  int open(std::string_view folder);
  // Call this after a folder has been removed or made.
  void forget() { latest_ = Fd(); }

  [[nodiscard]] const Fd& top() const { return top_; }

 private:
  Fd top_;
  std::string latestPath_;
  Fd latest_;
};

// Failures are ignored, since some file systems keep neither modes nor times.
void setModified(int folder, const std::string& name, FileTime modified);

// Makes written files and folders last. A few are synced one by one, and many by syncing their file
// system.
class SyncBatch {
 public:
  explicit SyncBatch(Heartbeat heartbeat) : heartbeat_(std::move(heartbeat)) {}

  void add(Fd file);
  void addFolder(int folder);
  void finish();

 private:
  Heartbeat heartbeat_;
  std::vector<Fd> files_;
  bool many_ = false;
};

// Takes the lock on an open folder, and shows meanwhile that the wait is no hang. The lock holds
// among the processes of this host.
void lockFolder(const Fd& folder, const Heartbeat& heartbeat);

}  // namespace ferry
