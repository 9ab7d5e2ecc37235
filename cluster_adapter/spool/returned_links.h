// Remembers the symbolic links that jobs have sent back into a user's folders. A peer chooses where
// such a link leads, so Ferry itself must not read or write through one to a place outside the
// tree that it came with. Links that the user made are followed as usual.
#pragma once

#include <span>
#include <string>

#include "cluster_adapter/spool_layout.h"
#include "platform/files/tree_walk.h"

namespace ferry {

class ReturnedLinks {
 public:
  struct Link {
    // `path` is relative to the top of the tree. The link may still have another name.
    static Link of(const FileStatus& status, std::string_view path);

    std::uint64_t inode = 0;
    FileTime modified{};
    std::uint64_t depth = 0;  // How many names its path has.
  };

  explicit ReturnedLinks(const UserSpool& spool) : file_(pathIn(spool.root, "returned-links")) {}

  // The record is synced. Throws std::system_error.
  void add(std::span<const Link> links) const;

  // Returns why the absolute path must not be used, or nothing. It need not exist.
  [[nodiscard]] std::string refusalOf(const std::string& path) const;
  // Throws std::runtime_error with that text.
  void check(const std::string& path) const;

 private:
  // Zero if the link is not among them.
  [[nodiscard]] std::uint64_t depthOf(const struct stat& link) const;

  std::string file_;
};

}  // namespace ferry
