// File systems that a test mounts in the private mount namespace of its Machine.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "platform/child_process.h"

namespace ferry::test {

// An empty disk in memory, with options such as `size=400m`. Throws std::system_error.
class SmallDisk {
 public:
  SmallDisk(std::string folder, const std::string& options);
  SmallDisk(const SmallDisk&) = delete;
  SmallDisk& operator=(const SmallDisk&) = delete;
  ~SmallDisk();

  [[nodiscard]] const std::string& path() const { return folder_; }

 private:
  std::string folder_;
};

// Shows the folder `served` at `folder` through FUSE, as a client of NFS with default options would
// see it: attributes, names and missing names are all cached for a minute.
class CachingMount {
 public:
  static std::optional<std::string> whyUnavailable();

  // Throws std::runtime_error.
  CachingMount(const std::string& served, std::string folder);
  CachingMount(const CachingMount&) = delete;
  CachingMount& operator=(const CachingMount&) = delete;
  ~CachingMount();

  // While it hangs, so does every access that its caches cannot answer.
  void hang(bool hangs) const;

 private:
  std::string folder_;
  std::unique_ptr<ChildProcess> server_;
};

}  // namespace ferry::test
