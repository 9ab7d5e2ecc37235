// Describes a tree, or the changes to one, with the blocks of each file.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cluster_adapter/cache/blocks.h"
#include "platform/files/tree_walk.h"
#include "schema/peer.h"

namespace ferry {

enum class EntryKind : std::uint8_t {
  Absent,
  File,
  Folder,
  Link,
  Attributes,  // Among changes: a file of which only the mode or the time is new.
};

// What a path held before a change.
struct FormerEntry {
  EntryKind kind = EntryKind::Absent;
  std::uint16_t mode = 0;
  std::uint64_t bytes = 0;
  ContentHash content{};  // Of a file, or of a link's target.

  bool operator==(const FormerEntry&) const = default;
};

struct TreeEntry {
  std::string path;  // As in FoundEntry.
  EntryKind kind = EntryKind::Absent;
  std::uint16_t mode = 0;  // Never a set-id or sticky bit.
  FileTime modified{};
  std::string target;
  Blocks blocks;
  FormerEntry former;
  // It differs once this host's file has changed, and does not travel. Zero: the file must be read.
  std::uint64_t stamp = 0;

  [[nodiscard]] ContentHash content() const;
  bool operator==(const TreeEntry&) const = default;
};

// The top comes first, and the rest in the order of comesBefore().
using TreeEntries = std::vector<TreeEntry>;

struct TreeListing {
  std::string leftOut;  // For a workspace: the text of its marker.
  TreeEntries entries;
};

// Finds entries by path, for paths that are asked for in the order of the entries.
class EntryFinder {
 public:
  explicit EntryFinder(std::span<const TreeEntry> entries) : rest_(entries) {}

  const TreeEntry* find(std::string_view path);

 private:
  std::span<const TreeEntry> rest_;
};

// Reads a peer's listing, and throws DecodeError unless it is within bounds, every path is below
// the top, and every file lies in a folder that is listed. So nothing can be written through a
// link.
TreeListing decodeListing(std::string_view encoded);

// Throws DecodeError.
Blocks blocksOfRoot(std::string_view root);
ListingId listingIdOf(std::string_view root);

// A listing together with the form in which it travels.
struct SealedListing {
  static SealedListing of(TreeListing listing);
  // Nothing if the file is missing or damaged.
  static std::optional<SealedListing> load(const std::string& path);

  enum class Sync : std::uint8_t { No, Yes };
  // The file appears whole. Throws std::system_error.
  void save(const std::string& path, Sync sync) const;

  TreeListing tree;
  std::string encoded;
  std::string root;
  bool partlyCached = false;  // The cache has blocks that the files may no longer have.
};

}  // namespace ferry
