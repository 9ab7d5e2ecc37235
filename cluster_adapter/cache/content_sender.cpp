#include "cluster_adapter/cache/content_sender.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>

#include "cluster_adapter/cache/content_receiver.h"
#include "cluster_adapter/cache/tree_scan.h"
#include "cluster_adapter/cache/working_copy.h"
#include "cluster_adapter/spool/file_copy.h"
#include "cluster_adapter/spool/returned_links.h"
#include "cluster_adapter/spool/spool_room.h"
#include "cluster_adapter/spool/spooled_file.h"
#include "platform/files/file_set.h"
#include "platform/files/workspace.h"

namespace ferry {
namespace {

// Where a piece's files are on this host, and where its listing is kept.
class SentPiece {
 public:
  explicit SentPiece(const CacheCall& call) : call_(call), piece_(call.request.piece) {}

  [[nodiscard]] WorkingCopy copy() const {
    return WorkingCopy(spooledPath(call_.spool.attempt(call_.key), {Part::Workspace}));
  }
  [[nodiscard]] SpooledFile gathered() const { return {call_.spool.attempt(call_.key), piece_}; }
  [[nodiscard]] FileSet files() const {
    return fileSetAt(call_.request.path, call_.request.patternDepth);
  }

  [[nodiscard]] std::string top() const {
    if (piece_.part == Part::Changes) return copy().tree();
    return piece_.isInput() ? files().top() : gathered().path();
  }

  [[nodiscard]] std::string listingPath(ListingId id) const {
    if (piece_.part == Part::Changes) return copy().changesFile();
    if (!piece_.isInput()) return gathered().path() + std::string(kListingEnd);
    return latestNote(call_.cache(), call_.request.path) + '.' + hexName(id.value);
  }

  static std::string latestNote(const CacheFolder& cache, const std::string& path) {
    return pathIn(cache.listings(), hexName(digestOf(path)));
  }

 private:
  const CacheCall& call_;
  Piece piece_;
};

FileFacts factsOfTree(const SealedListing& listing) {
  FileFacts facts{.mode = S_IFDIR, .version = listingIdOf(listing.root).value};
  for (const TreeEntry& entry : listing.tree.entries) facts.bytes += bytesOf(entry.blocks);
  return facts;
}

TreeListing scanInput(const CacheCall& call, TreeScan scan) {
  const ReturnedLinks links(call.spool);
  links.check(scan.top);
  if (call.request.piece.part == Part::Workspace) {
    std::string leftOut = readWorkspacePatterns(scan.top);
    const IgnorePatterns patterns(leftOut);
    scan.rules = rulesForSending(scan.top, patterns);
    return {std::move(leftOut), scanTree(scan)};
  }
  const FileSet files = SentPiece(call).files();
  // The links of an image lead to places inside it.
  if (call.request.piece.part != Part::Image) {
    scan.rules = files.walkRules();
    scan.rules.follows = [&, follows = scan.rules.follows](const std::string& path,
                                                           const std::string& target) {
      if (!follows(path, target)) return false;
      links.check(pathIn(scan.top, path));
      return true;
    };
  }
  TreeEntries entries = scanTree(scan);
  dropEmptyFolders(entries, [&](const TreeEntry& folder) { return files.isMatch(folder.path); });
  return {.entries = std::move(entries)};
}

void saveAsLatest(const CacheCall& call, const SealedListing& listing) {
  const std::string note = SentPiece::latestNote(call.cache(), call.request.path);
  const std::string path = SentPiece(call).listingPath(listingIdOf(listing.root));
  makeFolders(parentOf(path), S_IRWXU);
  listing.save(path, SealedListing::Sync::No);
  noteUsed(path);
  ::unlink(note.c_str());
  makeNote(note, path.substr(path.rfind('/') + 1));
}

HelperReply listInput(const CacheCall& call, const ListFiles& step) {
  const std::string top = SentPiece(call).top();
  const ListedSource earlier =
      latestListingOf(call.cache(), call.request.path).value_or(ListedSource());
  TreeScan scan{.top = top, .earlier = earlier.listing.tree.entries, .heartbeat = call.heartbeat};
  PackWriter kept(call.cache(), {});
  if (step.again) scan.keep = std::bind_front(&PackWriter::add, &kept);
  TreeListing found = scanInput(call, std::move(scan));
  kept.flush();
  if (found.entries.size() == 1 && SentPiece(call).files().isPattern())
    return {.problem = "No file matches", .missing = true};
  const bool isAsBefore = found.entries == earlier.listing.tree.entries &&
                          found.leftOut == earlier.listing.tree.leftOut && !step.again;
  SealedListing sealed;
  if (isAsBefore) {
    noteUsed(SentPiece(call).listingPath(listingIdOf(earlier.listing.root)));
  } else {
    sealed = SealedListing::of(std::move(found));
    sealed.partlyCached = step.again;
    saveAsLatest(call, sealed);
  }
  const SealedListing& listing = isAsBefore ? earlier.listing : sealed;
  const bool isFile = listing.tree.entries.front().kind == EntryKind::File;
  return {.bytes = listing.root,
          .file = isFile ? factsOf(openSource(top), top) : factsOfTree(listing)};
}

HelperReply listResult(const CacheCall& call) {
  const SentPiece piece(call);
  const std::optional<FileFacts> facts = piece.gathered().whole();
  if (!facts) throw std::runtime_error("it is gone from the spool");
  const SealedListing listing = SealedListing::of(
      {.entries =
           scanTree({.top = piece.top(), .rules = {.owned = true}, .heartbeat = call.heartbeat})});
  listing.save(piece.listingPath({}), SealedListing::Sync::No);
  return {.bytes = listing.root, .file = S_ISDIR(facts->mode) ? factsOfTree(listing) : *facts};
}

HelperReply listChanges(const CacheCall& call) {
  const WorkingCopy copy = SentPiece(call).copy();
  const SealedListing changes = copy.recordChanges(call.spool.scratch(call.key), call.heartbeat);
  if (!exists(copy.changesFile())) changes.save(copy.changesFile(), SealedListing::Sync::No);
  return {.bytes = changes.root, .file = factsOfTree(changes)};
}

}  // namespace

std::optional<ListedSource> latestListingOf(const CacheFolder& cache, const std::string& path) {
  const std::optional<std::string> name = readNote(SentPiece::latestNote(cache, path));
  std::optional<SealedListing> listing =
      name ? SealedListing::load(pathIn(cache.listings(), *name)) : std::nullopt;
  if (!listing) return std::nullopt;
  return ListedSource{fileSetAt(path, patternDepthOf(path)).top(), std::move(*listing)};
}

HelperReply ContentSender::list(const CacheCall& call, const ListFiles& step) {
  const Piece piece = call.request.piece;
  if (piece.part == Part::Changes) return listChanges(call);
  return piece.isInput() ? listInput(call, step) : listResult(call);
}

bool ContentSender::load(const CacheCall& call, const std::string& path, ListingId id) {
  if (path == loadedPath_ && listingIdOf(listing_.root) == id) return true;
  *this = {};
  std::optional<SealedListing> loaded = SealedListing::load(path);
  if (!loaded || listingIdOf(loaded->root) != id) return false;
  loadedPath_ = path;
  inSpool_ = !call.request.piece.isInput();
  listing_ = std::move(*loaded);
  ownBlocks_ = blocksOfRoot(listing_.root);
  const auto addPlaces = [this](const TreeEntry* entry, const Blocks& blocks) {
    std::uint64_t offset = 0;
    for (const Block& block : blocks)
      places_.push_back({entry, std::exchange(offset, offset + block.bytes), &block});
  };
  addPlaces(nullptr, ownBlocks_);
  for (const TreeEntry& entry : listing_.tree.entries) addPlaces(&entry, entry.blocks);
  if (listing_.partlyCached) cache_.emplace(call.cache()).refresh();
  return true;
}

// If the file has changed since it was listed, its bytes are checked, since its name may by now
// lead to a file that the peer must not read.
bool ContentSender::append(const std::string& top, const BlockPlace& place, std::string& bytes) {
  if (place.entry == nullptr) {
    bytes.append(listing_.encoded, place.offset, place.block->bytes);
    return true;
  }
  if (cache_ && cache_->append(*place.block, bytes)) return true;
  if (std::exchange(openEntry_, place.entry) != place.entry) {
    const std::string path = pathBelow(top, place.entry->path);
    // A job's own files, in the spool, may deny even their owner.
    if (inSpool_ && (place.entry->mode & S_IRUSR) == 0)
      ::chmod(path.c_str(), place.entry->mode | S_IRUSR);
    openFile_ = Fd(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
    isAsListed_.reset();
  }
  try {
    const std::size_t start = bytes.size();
    if (!openFile_ || !appendFromFile(openFile_, place.offset, place.block->bytes, bytes))
      return false;
    if (!isAsListed_)
      isAsListed_ = place.entry->stamp ==
                    stampOf(freshStatus(openFile_.get(), "", AtLink::Keep).value_or(FileStatus()));
    if (*isAsListed_ || blockOf(std::string_view(bytes).substr(start)) == *place.block) return true;
    bytes.resize(start);
    return false;
  } catch (const std::system_error&) {
    return false;  // The next listing meets the same failure, and names the file.
  }
}

HelperReply ContentSender::read(const CacheCall& call, const ReadBlocks& step) {
  const SentPiece piece(call);
  const std::string path = piece.listingPath(step.listing);
  if (!load(call, path, step.listing))
    return {.problem = "it kept changing while it was copied", .cache = {.stale = true}};
  noteUsed(path);
  const std::string top = piece.top();
  BlockBatch batch;
  batch.bytes.reserve(bounds::kChunkBytes);
  for (const std::uint32_t number : step.numbers) {
    if (number >= places_.size() || !batch.hasRoomFor(places_[number].block->bytes)) break;
    if (append(top, places_[number], batch.bytes))
      batch.sizes.push_back(places_[number].block->bytes);
  }
  openEntry_ = nullptr;
  openFile_ = Fd();
  if (inSpool_) keep(call, batch);
  return {.bytes = packBatch(batch)};
}

// A result is often the next job's input, and must not then cross the link again.
void ContentSender::keep(const CacheCall& call, const BlockBatch& batch) try {
  const std::optional<FreeRoom> room = freeRoomAt(call.spool.root);
  if (room && room->bytes < 2 * call.floorBytes) return;
  PackWriter writer(call.cache(), keptPack_);
  std::string_view rest = batch.bytes;
  for (const std::uint32_t size : batch.sizes) {
    writer.add(blockOf(rest.substr(0, size)), rest.substr(0, size));
    rest.remove_prefix(size);
  }
  writer.flush();
  if (!writer.packs().empty()) keptPack_ = writer.packs().back();
} catch (const std::system_error&) {
  // The result is sent all the same.
}

}  // namespace ferry
