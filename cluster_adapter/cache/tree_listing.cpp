#include "cluster_adapter/cache/tree_listing.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdio>

#include "cluster_adapter/cache/byte_format.h"
#include "cluster_adapter/spool/files.h"
#include "platform/files/workspace.h"
#include "platform/hash.h"

namespace ferry {
namespace {

constexpr std::uint8_t kListingVersion = 1;
constexpr std::uint64_t kMostListingBytes = 256 * bounds::kMiB;

void putEntry(ByteWriter& out, const TreeEntry& entry) {
  out.put(entry.kind);
  out.put(entry.mode);
  out.put(entry.modified.count());
  out.putText(entry.path);
  if (entry.kind == EntryKind::Link) out.putText(entry.target);
  if (entry.kind == EntryKind::File) out.putCount(entry.blocks.size());
  for (const Block& block : entry.blocks) out.put(block);
  out.put(entry.former.kind);
  if (entry.former.kind == EntryKind::Absent) return;
  out.put(entry.former.mode);
  out.put(entry.former.bytes);
  out.put(entry.former.content);
}

Blocks takeBlocks(ByteReader& in, std::size_t count) {
  ByteReader part(in.takeBytes(count * sizeof(Block)));
  Blocks blocks(count);
  for (Block& block : blocks) {
    block = part.take<Block>();
    if (block.bytes == 0 || block.bytes > kMostBlockBytes)
      throw DecodeError("a block has a bad size");
  }
  return blocks;
}

TreeEntry takeEntry(ByteReader& in) {
  TreeEntry entry;
  entry.kind = in.take<EntryKind>();
  entry.mode = in.take<std::uint16_t>() & ACCESSPERMS;
  entry.modified = FileTime(in.take<FileTime::rep>());
  entry.path = in.takeText();
  if (entry.kind == EntryKind::Link) entry.target = in.takeText();
  if (entry.kind == EntryKind::File) entry.blocks = takeBlocks(in, in.takeCount());
  entry.former.kind = in.take<EntryKind>();
  if (entry.former.kind == EntryKind::Absent) return entry;
  entry.former.mode = in.take<std::uint16_t>();
  entry.former.bytes = in.take<std::uint64_t>();
  entry.former.content = in.take<ContentHash>();
  return entry;
}

TreeListing takeListing(std::string_view encoded) {
  ByteReader in(encoded);
  if (in.take<std::uint8_t>() != kListingVersion)
    throw DecodeError("the listing is of a newer release");
  TreeListing listing{.leftOut = std::string(in.takeText())};
  while (!in.rest().empty()) {
    // A list of changes may remove one whole tree, and add another.
    if (listing.entries.size() > 2 * kTreeEntries + 1) throw DecodeError("the listing is too long");
    listing.entries.push_back(takeEntry(in));
  }
  return listing;
}

void checkPaths(const TreeEntries& entries) {
  const auto require = [](bool holds, const char* otherwise) {
    if (!holds) throw DecodeError(otherwise);
  };
  require(!entries.empty() && entries[0].path.empty() &&
              (entries[0].kind == EntryKind::Folder ||
               (entries[0].kind == EntryKind::File && entries.size() == 1)),
          "the listing has no top");
  std::vector<std::string_view> folders{""};
  for (std::size_t at = 1; at < entries.size(); ++at) {
    const TreeEntry& entry = entries[at];
    require(leadsDownwards(entry.path) && entry.path.size() < PATH_MAX,
            "a name leads out of the folder");
    require(comesBefore(entries[at - 1].path, entry.path),
            "a name is given twice, or out of order");
    require(entry.kind <= EntryKind::Attributes && entry.former.kind <= EntryKind::Link &&
                entry.target.find('\0') == std::string::npos,
            "an entry is malformed");
    if (entry.kind == EntryKind::Absent) continue;
    const std::size_t slash = entry.path.rfind('/');
    const std::string_view parent =
        std::string_view(entry.path).substr(0, slash == std::string::npos ? 0 : slash);
    while (!folders.empty() && folders.back() != parent) folders.pop_back();
    require(!folders.empty(), "a name leads through a link or a file");
    if (entry.kind == EntryKind::Folder) folders.emplace_back(entry.path);
  }
}

}  // namespace

ContentHash TreeEntry::content() const {
  return kind == EntryKind::Link ? hashOf(target) : contentHashOf(blocks);
}

const TreeEntry* EntryFinder::find(std::string_view path) {
  while (!rest_.empty() && comesBefore(rest_.front().path, path)) rest_ = rest_.subspan(1);
  return !rest_.empty() && rest_.front().path == path ? &rest_.front() : nullptr;
}

TreeListing decodeListing(std::string_view encoded) {
  TreeListing listing = takeListing(encoded);
  checkPaths(listing.entries);
  std::uint64_t bytes = 0;
  for (const TreeEntry& entry : listing.entries) bytes += bytesOf(entry.blocks);
  if (bytes > kTreeBytes) throw DecodeError("the listing is past the bound on bytes");
  return listing;
}

Blocks blocksOfRoot(std::string_view root) {
  ByteReader in(root);
  Blocks blocks = takeBlocks(in, root.size() / sizeof(Block));
  if (bytesOf(blocks) > kMostListingBytes) throw DecodeError("the listing is too long");
  return blocks;
}

ListingId listingIdOf(std::string_view root) { return {digestOf(root)}; }

SealedListing SealedListing::of(TreeListing listing) {
  ByteWriter out;
  out.put(kListingVersion);
  out.putText(listing.leftOut);
  for (const TreeEntry& entry : listing.entries) putEntry(out, entry);
  ByteWriter root;
  for (const Block& block : splitBytes(out.bytes)) root.put(block);
  if (root.bytes.size() > bounds::kChunkBytes)
    throw std::runtime_error("the names of its files are too long, all together");
  return {std::move(listing), std::move(out.bytes), std::move(root.bytes)};
}

std::optional<SealedListing> SealedListing::load(const std::string& path) try {
  const Fd file = openSpooled(path);
  std::string bytes;
  if (!file || sizeOf(file) > 2 * kMostListingBytes ||
      !appendFromFile(file, 0, sizeOf(file), bytes))
    return std::nullopt;
  ByteReader in(bytes);
  if (const auto checksum = in.take<std::uint64_t>(); checksum != checksumOf(in.rest()))
    return std::nullopt;
  SealedListing sealed;
  sealed.partlyCached = in.take<std::uint8_t>() != 0;
  sealed.root = in.takeText();
  sealed.encoded = in.takeText();
  sealed.tree = takeListing(sealed.encoded);
  for (TreeEntry& entry : sealed.tree.entries) entry.stamp = in.take<std::uint64_t>();
  return sealed;
} catch (const DecodeError&) {
  return std::nullopt;
}

void SealedListing::save(const std::string& path, Sync sync) const {
  ByteWriter body;
  body.put(static_cast<std::uint8_t>(partlyCached));
  body.putText(root);
  body.putText(encoded);
  for (const TreeEntry& entry : tree.entries) body.put(entry.stamp);
  ByteWriter head;
  head.put(checksumOf(body.bytes));
  const std::string draft = fmt::format("{}.{}.new", path, ::getpid());
  try {
    const Fd file = openFile(draft, O_WRONLY | O_CREAT | O_TRUNC, S_IRUSR | S_IWUSR);
    writeAll(file.get(), head.bytes);
    writeAll(file.get(), body.bytes);
    sync == Sync::Yes ? syncFile(file, path) : flushFile(file);
    checked(std::rename(draft.c_str(), path.c_str()), path);
  } catch (const std::system_error&) {
    ::unlink(draft.c_str());
    throw;
  }
  if (sync == Sync::Yes) syncFolder(parentOf(path));
}

}  // namespace ferry
