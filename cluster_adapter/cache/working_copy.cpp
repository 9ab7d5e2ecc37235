#include "cluster_adapter/cache/working_copy.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "cluster_adapter/cache/checkout.h"
#include "cluster_adapter/cache/tree_scan.h"
#include "cluster_adapter/cache/tree_writing.h"
#include "platform/files/workspace.h"
#include "platform/host.h"

namespace ferry {
namespace {

constexpr std::string_view kStateFile = "state";  // The listing that the job was given.
constexpr std::string_view kAfterFile = "after";  // The listing that it left.
constexpr std::string_view kIdNote = "id";        // Of the state, while the tree is equal to that.
constexpr std::string_view kDatasetNote = "dataset";
constexpr std::string_view kBytesNote = "bytes";
constexpr std::string_view kInUseNote = "in-use";

std::uint64_t notedNumber(const std::string& path) {
  return numberOfName(readNote(path).value_or(""));
}

FormerEntry formerOf(const TreeEntry& entry) {
  return {entry.kind, entry.mode, bytesOf(entry.blocks), entry.content()};
}

// Nothing if a file or a link is as it was.
std::optional<TreeEntry> changeOf(const TreeEntry* before, const TreeEntry& after) {
  const bool sameContents = before != nullptr && before->kind == after.kind &&
                            before->blocks == after.blocks && before->target == after.target;
  if (sameContents && after.kind != EntryKind::Folder &&
      (after.kind == EntryKind::Link ||
       (before->mode == after.mode && before->modified == after.modified)))
    return std::nullopt;
  TreeEntry change = after;
  if (before != nullptr) change.former = formerOf(*before);
  // A file with a new time may have been written again, and home may no longer have it. A large one
  // is likelier an input that was only touched.
  constexpr std::uint64_t kMostSentAgain = 16 * bounds::kMiB;
  if (sameContents && after.kind == EntryKind::File &&
      (before->modified == after.modified || bytesOf(after.blocks) > kMostSentAgain)) {
    change.kind = EntryKind::Attributes;
    change.blocks.clear();
  }
  return change;
}

void syncChanges(const std::string& tree, const TreeEntries& changes, const Heartbeat& heartbeat) {
  SyncBatch written(heartbeat);
  for (const TreeEntry& change : changes) {
    heartbeat();
    if (change.kind == EntryKind::File || change.kind == EntryKind::Folder)
      written.add(Fd(::open(pathIn(tree, change.path).c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)));
  }
  written.finish();
}

}  // namespace

TreeEntries changesBetween(const TreeEntries& before, const TreeEntries& after) {
  TreeEntries changes;
  auto old = before.begin();
  const auto addRemovals = [&](const TreeEntry* upTo) {
    for (; old != before.end() && (upTo == nullptr || comesBefore(old->path, upTo->path)); ++old)
      changes.push_back({.path = old->path, .former = formerOf(*old)});
  };
  for (const TreeEntry& entry : after) {
    addRemovals(&entry);
    const TreeEntry* was = old != before.end() && old->path == entry.path ? &*old++ : nullptr;
    if (std::optional<TreeEntry> change = changeOf(was, entry))
      changes.push_back(std::move(*change));
  }
  addRemovals(nullptr);
  dropEmptyFolders(changes, [](const TreeEntry& folder) {
    return folder.former.kind != EntryKind::Folder || folder.former.mode != folder.mode;
  });
  return changes;
}

Fd WorkingCopy::lock(const Heartbeat& heartbeat) const {
  Fd folder = openFile(folder_, O_RDONLY | O_DIRECTORY);
  lockFolder(folder, heartbeat);
  return folder;
}

void WorkingCopy::take(const CacheFolder& cache, std::uint64_t dataset,
                       const Heartbeat& heartbeat) const {
  for (const std::string& name : namesIn(cache.copies())) {
    if (name.starts_with(hexName(dataset)) && !exists(folder_))
      std::rename(pathIn(cache.copies(), name).c_str(), folder_.c_str());
  }
  makeFolders(folder_, S_IRWXU);
  const Fd locked = lock(heartbeat);
  replaceNote(file(kDatasetNote), hexName(dataset));
  ::unlink(file(kIdNote).c_str());
  const std::optional<SealedListing> state = SealedListing::load(file(kStateFile));
  const std::optional<FileStatus> top = freshStatus(AT_FDCWD, tree(), AtLink::Keep);
  if (!state || !top || (!S_ISDIR(top->mode) && !S_ISREG(top->mode))) {
    ::unlink(file(kStateFile).c_str());
    return removeTree(tree(), heartbeat);
  }
  TreeEntries present = scanTree({.top = tree(),
                                  .rules = {.owned = true},
                                  .earlier = state->tree.entries,
                                  .readsFiles = false,
                                  .heartbeat = heartbeat});
  if (present == state->tree.entries) {
    makeNote(file(kIdNote), hexName(listingIdOf(state->root).value));
  } else {
    SealedListing::of({state->tree.leftOut, std::move(present)})
        .save(file(kStateFile), SealedListing::Sync::No);
  }
}

ListingId WorkingCopy::listingId() const { return {notedNumber(file(kIdNote))}; }

TreeListing WorkingCopy::listing() const {
  std::optional<SealedListing> state = SealedListing::load(file(kStateFile));
  return state ? std::move(state->tree) : TreeListing();
}

void WorkingCopy::update(TreeListing wanted, BlockCache& cache, const Heartbeat& heartbeat) const {
  const Fd locked = lock(heartbeat);
  ::unlink(file(kIdNote).c_str());
  const TreeListing present = listing();
  if (present.entries.empty()) removeTree(tree(), heartbeat);
  noteSize(wanted.entries);
  checkOut({.path = tree(), .present = present.entries, .heartbeat = heartbeat}, wanted.entries,
           cache);
  saveState(SealedListing::of(std::move(wanted)));
}

void WorkingCopy::saveState(const SealedListing& state) const {
  state.save(file(kStateFile), SealedListing::Sync::Yes);
  replaceNote(file(kIdNote), hexName(listingIdOf(state.root).value));
}

void WorkingCopy::noteSize(const TreeEntries& entries) const {
  constexpr std::uint64_t kDiskBlock = 4 * bounds::kKiB;
  std::uint64_t bytes = 0;
  for (const TreeEntry& entry : entries)
    bytes += (bytesOf(entry.blocks) / kDiskBlock + 1) * kDiskBlock;
  replaceNote(file(kBytesNote), hexName(bytes));
}

void WorkingCopy::beginUse() const { makeNote(file(kInUseNote), "1"); }

void WorkingCopy::endUse() const { ::unlink(file(kInUseNote).c_str()); }

bool WorkingCopy::isInUse() const {
  refreshFolder(folder_);
  return exists(file(kInUseNote));
}

SealedListing WorkingCopy::recordChanges(const std::string& leftovers,
                                         const Heartbeat& heartbeat) const {
  refreshFolder(folder_);
  if (std::optional<SealedListing> recorded = SealedListing::load(changesFile()))
    return std::move(*recorded);
  TreeListing before = listing();
  // Without its listing, every file would seem new. Without its tree, every file would seem
  // removed.
  if (before.entries.empty() || !isRealFolder(tree()))
    throw std::runtime_error("the job's copy of it is gone or damaged");
  const IgnorePatterns patterns(before.leftOut);
  const WalkRules travels = workspaceRules(patterns);
  const auto takes = [&](const std::string& path, bool isFolder) {
    if (travels.takes(path, isFolder)) return true;
    const std::string kept = pathIn(leftovers, path);
    makeFolders(parentOf(kept), S_IRWXU);
    checked(std::rename(pathIn(tree(), path).c_str(), kept.c_str()), path);
    return false;
  };
  TreeEntries after = scanTree({.top = tree(),
                                .rules = {.takes = takes, .owned = true},
                                .earlier = before.entries,
                                .heartbeat = heartbeat});
  SealedListing changes = SealedListing::of({.entries = changesBetween(before.entries, after)});
  if (changes.tree.entries.size() == 1) return changes;
  syncChanges(tree(), changes.tree.entries, heartbeat);
  noteSize(after);
  SealedListing::of({std::move(before.leftOut), std::move(after)})
      .save(file(kAfterFile), SealedListing::Sync::No);
  changes.save(changesFile(), SealedListing::Sync::Yes);
  return changes;
}

void WorkingCopy::makeIdle(const CacheFolder& cache) const {
  const Fd locked(::open(folder_.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  if (!locked || (::flock(locked.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) ||
      isInUse() || !exists(tree()))
    return;
  std::rename(file(kAfterFile).c_str(), file(kStateFile).c_str());
  ::unlink(changesFile().c_str());
  makeFolders(cache.copies(), S_IRWXU);
  const std::string name = hexName(notedNumber(file(kDatasetNote))) + '.' + hexName(randomNumber());
  std::rename(folder_.c_str(), pathIn(cache.copies(), name).c_str());
}

std::uint64_t WorkingCopy::bytes() const { return notedNumber(file(kBytesNote)); }

WallTime WorkingCopy::taken() const {
  const std::optional<FileStatus> note = freshStatus(AT_FDCWD, file(kDatasetNote), AtLink::Keep);
  return WallTime(std::chrono::floor<Millis>(note ? note->modified : FileTime()));
}

}  // namespace ferry
