#include "cluster_adapter/cache/tree_merge.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <ranges>
#include <set>

#include "cluster_adapter/cache/appended_lines.h"
#include "cluster_adapter/cache/content_receiver.h"
#include "cluster_adapter/cache/tree_writing.h"
#include "cluster_adapter/spool/output_target.h"
#include "platform/files/workspace.h"
#include "schema/logic/job_paths.h"

namespace ferry {
namespace {

// Up to this much is added to a file in place, even if nobody else has changed it, since a process
// here may have it open. More is likelier a result, which must appear whole.
constexpr std::uint64_t kMostAppendedInPlace = bounds::kMiB;

void copyFrom(const Fd& source, std::uint64_t offset, const Fd& target,
              const Heartbeat& heartbeat) {
  constexpr std::size_t kBytesPerStep = 16 * bounds::kMiB;
  auto at = static_cast<off_t>(offset);
  while (checked(::sendfile(target.get(), source.get(), &at, kBytesPerStep), "write") > 0)
    heartbeat();
}

// One path of the user's folder, as it is now.
class HomeEntry {
 public:
  HomeEntry(int folder, std::string name, const Heartbeat& heartbeat)
      : folder_(folder),
        name_(std::move(name)),
        heartbeat_(heartbeat),
        status_(folder < 0 ? std::nullopt : freshStatus(folder, name_, AtLink::Keep)) {}

  [[nodiscard]] bool exists() const { return status_.has_value(); }
  [[nodiscard]] bool isFolder() const { return status_ && S_ISDIR(status_->mode); }
  [[nodiscard]] bool isFile() const { return status_ && S_ISREG(status_->mode); }
  [[nodiscard]] const FileStatus& status() const { return status_.value(); }
  // Empty if it cannot be read.
  [[nodiscard]] Fd open() const {
    return Fd(::openat(folder_, name_.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  }

  [[nodiscard]] bool holds(const FormerEntry& contents) const {
    if (!status_) return contents.kind == EntryKind::Absent;
    if (contents.kind == EntryKind::Link)
      return S_ISLNK(status_->mode) && hashOf(linkTarget(folder_, name_)) == contents.content;
    if (contents.kind != EntryKind::File || !isFile() || status_->bytes != contents.bytes)
      return false;
    const Fd file = open();
    // Reading a large file takes time, in which it may be written to.
    return file && beginsAsBefore(file, contents, heartbeat_) &&
           freshStatus(folder_, name_, AtLink::Keep) == status_;
  }

 private:
  int folder_;
  std::string name_;
  const Heartbeat& heartbeat_;
  std::optional<FileStatus> status_;
};

// First every new file is written beside its place as a draft, and synced. A full disk then changes
// nothing. Only after that are the drafts renamed, so one that is gone shows that its change is
// made.
class MergeRun {
 public:
  MergeRun(const TreeMerge& merge, TreeEntries entries)
      : merge_(merge),
        entries_(std::move(entries)),
        home_(merge.target),
        written_(merge.heartbeat) {}

  std::string run() {
    findRefused();
    lockFolder(home_.top(), merge_.heartbeat);
    if (!exists(noteOf("drafted"))) writeDrafts();
    for (const TreeEntry& entry : std::views::reverse(entries_)) {
      if (isWorkspace() && !entry.path.empty()) tryTo(&MergeRun::removeFormer, entry);
    }
    // In the order in which the job wrote them, since tools take a late file as the sign that the
    // earlier ones are there.
    std::vector<const TreeEntry*> byTime;
    for (const TreeEntry& entry : entries_) byTime.push_back(&entry);
    std::ranges::stable_sort(byTime, {}, [](const TreeEntry* entry) {
      return std::pair(entry->modified, entry->blocks.size());
    });
    for (const TreeEntry* entry : byTime) tryTo(&MergeRun::place, *entry);
    for (const TreeEntry& entry : std::views::reverse(entries_))
      tryTo(&MergeRun::closeFolder, entry);
    written_.finish();
    return problems_;
  }

  [[nodiscard]] bool needsSource() const { return needsSource_; }

 private:
  [[nodiscard]] bool isWorkspace() const { return merge_.rule == MergeRule::Workspace; }
  [[nodiscard]] std::size_t numberOf(const TreeEntry& entry) const {
    return static_cast<std::size_t>(&entry - entries_.data());
  }
  [[nodiscard]] std::string noteOf(std::string_view what) const {
    return fmt::format("{}.{}", merge_.source, what);
  }
  [[nodiscard]] std::string notesOf(const TreeEntry& entry) const {
    return noteOf(std::to_string(numberOf(entry)));
  }
  [[nodiscard]] std::string draftOf(const TreeEntry& entry) const {
    return fmt::format("{}{}.{}.{}", kDraftPrefix, attemptName(merge_.key),
                       leafOfPath(merge_.source), numberOf(entry));
  }
  [[nodiscard]] std::string conflictNameOf(const TreeEntry& entry) const {
    constexpr std::size_t kLongestStem = 200;
    const AttemptKey& key = merge_.key;
    return fmt::format("{}.conflict.{}{}{}", leafOfPath(entry.path).substr(0, kLongestStem),
                       key.id.value, key.index == 0 ? "" : fmt::format(".{}", key.index),
                       key.attempt.value <= 1 ? "" : fmt::format("-{}", key.attempt.value));
  }
  [[nodiscard]] bool hasDraft(const TreeEntry& entry) const {
    return entry.kind == EntryKind::Link ||
           (entry.kind == EntryKind::File && merge_.rule != MergeRule::Append);
  }
  [[nodiscard]] Fd jobsFile(const TreeEntry& entry) const {
    return openFile(pathIn(merge_.source, entry.path), O_RDONLY | O_NOFOLLOW);
  }
  int folderOf(const TreeEntry& entry) { return home_.open(folderOfPath(entry.path)); }
  HomeEntry homeOf(const TreeEntry& entry) {
    return {folderOf(entry), leafOfPath(entry.path), merge_.heartbeat};
  }

  void complain(const std::string& problem) {
    if (problems_.size() < bounds::kTextBytes / 2) {
      problems_ += (problems_.empty() ? "" : "; ") + problem;
    } else if (!problems_.ends_with("; and more")) {
      problems_ += "; and more";
    }
  }

  // The marker says which files may leave home, so no job may change what it holds.
  [[nodiscard]] bool changesMarker(const TreeEntry& entry) const {
    return isWorkspace() && entry.path == kWorkspaceMarker && entry.kind != EntryKind::Attributes &&
           (entry.kind != EntryKind::File || entry.former.kind != EntryKind::File ||
            entry.content() != entry.former.content);
  }

  void findRefused() {
    const TreeEntry* above = nullptr;
    for (const TreeEntry& entry : entries_ | std::views::drop(1)) {
      const bool isFolder =
          entry.kind == EntryKind::Folder || entry.former.kind == EntryKind::Folder;
      if (above == nullptr || !entry.path.starts_with(above->path + '/')) {
        if (merge_.allows(entry.path, isFolder) && !changesMarker(entry)) continue;
        complain(entry.path + " is not among the files that a job may change");
        above = &entry;
        needsSource_ = true;
      }
      refused_.insert(&entry);
      removeDraft(entry);
    }
  }

  void tryTo(void (MergeRun::*step)(const TreeEntry&), const TreeEntry& entry) try {
    if (refused_.contains(&entry)) return;
    merge_.heartbeat();
    (this->*step)(entry);
  } catch (const std::system_error& error) {
    complain(fmt::format("{}: {}", entry.path, error.code().message()));
    needsSource_ = true;
    if (step == &MergeRun::place) removeDraft(entry);
  }

  void removeDraft(const TreeEntry& entry) try {
    if (hasDraft(entry)) ::unlinkat(folderOf(entry), draftOf(entry).c_str(), 0);
  } catch (const std::system_error&) {
    // No draft can have been written to a folder that cannot be entered.
  }

  void writeDrafts() {
    const TreeEntry* current = nullptr;
    try {
      for (const TreeEntry& entry : entries_ | std::views::drop(1)) {
        merge_.heartbeat();
        current = &entry;
        if (refused_.contains(&entry)) continue;
        if (needsOpeningUp(entry)) openUp(entry);
        if (entry.kind == EntryKind::Folder) openFolder(entry);
        if (hasDraft(entry) && folderOf(entry) >= 0) writeDraft(entry);
      }
      written_.finish();
      merge_.links.add(draftedLinks_);
    } catch (const std::system_error& error) {
      for (const TreeEntry& entry : entries_) removeDraft(entry);
      throw std::runtime_error(fmt::format("{}: {}", current->path, error.code().message()));
    }
    makeNote(noteOf("drafted"), "1");
    syncFolder(parentOf(merge_.source));
  }

  // To change a read-only folder, the job must have made it writable for a while.
  [[nodiscard]] bool needsOpeningUp(const TreeEntry& entry) const {
    return isWorkspace() && entry.former.kind == EntryKind::Folder &&
           (entry.former.mode & S_IRWXU) != S_IRWXU;
  }

  void openUp(const TreeEntry& entry) {
    if (const HomeEntry there = homeOf(entry); there.isFolder())
      ::fchmodat(folderOf(entry), leafOfPath(entry.path).c_str(), there.status().mode | S_IRWXU, 0);
  }

  // If something else has the folder's name, it stays, and the folder's files find no place.
  void openFolder(const TreeEntry& entry) {
    const HomeEntry there = homeOf(entry);
    const std::string name = leafOfPath(entry.path);
    if (folderOf(entry) < 0) return;
    if (there.isFolder()) return written_.addFolder(home_.open(entry.path));
    if (there.exists()) {
      if (!isWorkspace() || !there.holds(entry.former)) return;
      checked(::unlinkat(folderOf(entry), name.c_str(), 0), name);
    }
    // A folder that was removed here is not made again only for the job to remove files from it.
    const auto inside = std::span(entries_).subspan(numberOf(entry) + 1) |
                        std::views::take_while([&](const TreeEntry& other) {
                          return other.path.starts_with(entry.path + '/');
                        });
    if (entry.former.kind == EntryKind::Folder &&
        std::ranges::none_of(inside, [this](const TreeEntry& other) {
          return hasDraft(other) ||
                 (other.kind == EntryKind::Folder && other.former.kind != other.kind);
        }))
      return;
    const UmaskScope exactMode(0);
    checked(::mkdirat(folderOf(entry), name.c_str(), entry.mode | S_IRWXU), name);
    madeFolders_.insert(&entry);
    written_.addFolder(folderOf(entry));
    written_.addFolder(home_.open(entry.path));
  }

  void writeDraft(const TreeEntry& entry) {
    const int folder = folderOf(entry);
    const std::string draft = draftOf(entry);
    ::unlinkat(folder, draft.c_str(), 0);
    if (entry.kind == EntryKind::Link) {
      checked(::symlinkat(entry.target.c_str(), folder, draft.c_str()), draft);
    } else {
      Fd file(checked(::openat(folder, draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                               S_IRUSR | S_IWUSR),
                      draft));
      copyFrom(jobsFile(entry), 0, file, merge_.heartbeat);
      ::fchmod(file.get(), entry.mode);
      written_.add(std::move(file));
    }
    setModified(folder, draft, entry.modified);
    if (entry.kind == EntryKind::Link)
      draftedLinks_.push_back(
          ReturnedLinks::Link::of(freshStatus(folder, draft, AtLink::Keep).value(), entry.path));
    if (folderOfPath(entry.path).empty()) written_.addFolder(folder);
  }

  void removeFormer(const TreeEntry& entry) {
    const bool wasFolder = entry.former.kind == EntryKind::Folder;
    const bool goes =
        entry.kind == EntryKind::Absent || (wasFolder && entry.kind != EntryKind::Folder);
    if (!goes || merge_.withoutRemovals) return;
    const HomeEntry there = homeOf(entry);
    if (!there.exists() || (wasFolder && !there.isFolder())) return;
    if (!wasFolder && !there.holds(entry.former))
      return complain(entry.path + " has changed here too, so it was not removed");
    // A folder stays if something has been added to it here.
    if (::unlinkat(folderOf(entry), leafOfPath(entry.path).c_str(), wasFolder ? AT_REMOVEDIR : 0) !=
            0 &&
        errno != ENOTEMPTY && errno != EEXIST && errno != ENOENT)
      throwErrno(entry.path);
    written_.addFolder(folderOf(entry));
    if (wasFolder) home_.forget();
  }

  void place(const TreeEntry& entry) {
    if (entry.kind == EntryKind::Attributes) return placeAttributes(entry);
    if (entry.kind != EntryKind::File && entry.kind != EntryKind::Link) return;
    const int folder = folderOf(entry);
    if (folder < 0) throw std::system_error(ENOTDIR, std::generic_category());
    if (!hasDraft(entry)) return appendWhole(entry);
    if (freshStatus(folder, draftOf(entry), AtLink::Keep)) {
      isWorkspace() ? placeInWorkspace(entry) : replace(entry, homeOf(entry));
      written_.addFolder(folder);
    }
    if (isWorkspace() && freshStatus(folder, conflictNameOf(entry), AtLink::Keep))
      complain(fmt::format("{} has changed here too; the job's version is beside it as {}",
                           entry.path, conflictNameOf(entry)));
  }

  void placeInWorkspace(const TreeEntry& entry) {
    if (exists(notesOf(entry) + ".lines")) return appendLines(entry);
    const HomeEntry there = homeOf(entry);
    const FormerEntry former =
        entry.former.kind == EntryKind::Folder ? FormerEntry() : entry.former;
    const bool untouched = there.holds(former);
    const bool equal = there.holds({entry.kind, 0, bytesOf(entry.blocks), entry.content()});
    if (isAppend(entry, there, untouched, equal)) {
      appendLines(entry);
      if (untouched && homeOf(entry).status().bytes == bytesOf(entry.blocks))
        setModified(folderOf(entry), leafOfPath(entry.path), entry.modified);
      return;
    }
    const bool onlyTouches = entry.kind == EntryKind::File && former.kind == EntryKind::File &&
                             entry.content() == former.content;
    if (untouched && there.exists() && (!onlyTouches || there.status().names > 1))
      return replace(entry, there);
    if (untouched && !there.exists()) return create(entry) ? void() : placeInWorkspace(entry);
    if (isOnlyRefreshedIndex(entry)) return removeDraft(entry);
    if (!equal && !(onlyTouches && stillHas(there, former)))
      return rename(entry, conflictNameOf(entry));
    retouch(entry, untouched);
    removeDraft(entry);
  }

  // Even a query makes git rewrite its index in a copy, since the files have other inodes there.
  // Real work changes more of the repository.
  [[nodiscard]] bool isOnlyRefreshedIndex(const TreeEntry& entry) const {
    if (!('/' + entry.path).ends_with("/.git/index")) return false;
    const std::string repository = std::string(folderOfPath(entry.path)) + '/';
    return std::ranges::count_if(entries_, [&](const TreeEntry& other) {
             return other.path.starts_with(repository);
           }) == 1;
  }

  // Whether the file here has those contents, perhaps with more after them.
  [[nodiscard]] bool stillHas(const HomeEntry& there, const FormerEntry& former) const {
    const Fd here = there.isFile() ? there.open() : Fd();
    return here && beginsAsBefore(here, former, merge_.heartbeat);
  }

  void placeAttributes(const TreeEntry& entry) {
    if (entry.mode != entry.former.mode) return retouch(entry, false);
    const HomeEntry there = homeOf(entry);
    if (stillHas(there, entry.former))
      return retouch(entry, there.status().bytes == entry.former.bytes);
    complain(entry.path +
             " has changed here, and the job touched it or wrote its earlier contents again");
  }

  bool isAppend(const TreeEntry& entry, const HomeEntry& there, bool untouched, bool equal) const {
    const FormerEntry& former = entry.former;
    if (entry.kind != EntryKind::File || !there.isFile()) return false;
    // If the job replaced the file, its other names here must keep what they have.
    const bool isLinked = there.status().names > 1;
    if (untouched && (bytesOf(entry.blocks) > former.bytes + kMostAppendedInPlace ||
                      entry.mode != former.mode || isLinked))
      return false;
    const Writing writing = guessWriting(entry.path, merge_.command);
    if (writing == Writing::Overwrites ||
        (writing == Writing::Unknown && (equal || isLinked || former.kind == EntryKind::Absent)))
      return false;
    const Fd here = there.open();
    return here && (there.status().mode & S_IWUSR) != 0 &&
           onlyAddsLines(jobsFile(entry), former, merge_.heartbeat) &&
           (untouched || beginsAsBefore(here, former, merge_.heartbeat));
  }

  // The note of the lines comes first, so that a repeat goes on with the same decision.
  void appendLines(const TreeEntry& entry) {
    const std::string lines = notesOf(entry) + ".lines";
    if (!exists(lines)) {
      const Fd file = openFile(lines + ".new", O_WRONLY | O_CREAT | O_TRUNC, S_IRUSR | S_IWUSR);
      copyFrom(jobsFile(entry), entry.former.bytes, file, merge_.heartbeat);
      syncFile(file, lines);
      checked(std::rename((lines + ".new").c_str(), lines.c_str()), lines);
    }
    append(entry, openSpooled(lines));
    removeDraft(entry);
  }

  void appendWhole(const TreeEntry& entry) {
    const UmaskScope modeOfNewFile(~(entry.mode | mode_t{S_IRUSR | S_IWUSR}) & ACCESSPERMS);
    append(entry, jobsFile(entry));
  }

  void append(const TreeEntry& entry, Fd text) {
    if (const HomeEntry there = homeOf(entry); there.exists() && !there.isFile())
      throw std::system_error(EEXIST, std::generic_category());
    OutputTarget(pathIn(merge_.target, entry.path), false, {.body = std::move(text)},
                 notesOf(entry))
        .writeAlone(merge_.heartbeat);
  }

  // A file that is there keeps its mode, unless the job changed that.
  void replace(const TreeEntry& entry, const HomeEntry& there) {
    if (entry.kind == EntryKind::File && there.isFile() &&
        (!isWorkspace() || entry.mode == entry.former.mode))
      ::fchmodat(folderOf(entry), draftOf(entry).c_str(), there.status().mode & ACCESSPERMS, 0);
    rename(entry, leafOfPath(entry.path));
  }

  // Returns false if something has taken the name meanwhile. NFS cannot promise that.
  bool create(const TreeEntry& entry) {
    const int folder = folderOf(entry);
    const std::string name = leafOfPath(entry.path);
    if (::renameat2(folder, draftOf(entry).c_str(), folder, name.c_str(), RENAME_NOREPLACE) == 0)
      return true;
    if (errno == EEXIST && homeOf(entry).exists()) return false;
    rename(entry, name);
    return true;
  }

  void rename(const TreeEntry& entry, const std::string& name) {
    const int folder = folderOf(entry);
    checked(::renameat(folder, draftOf(entry).c_str(), folder, name.c_str()), name);
  }

  // A time from the job never hides a later change here from `make`.
  void retouch(const TreeEntry& entry, bool untouched) {
    const HomeEntry there = homeOf(entry);
    if (!there.isFile()) return;
    const std::string name = leafOfPath(entry.path);
    if (entry.mode != entry.former.mode) ::fchmodat(folderOf(entry), name.c_str(), entry.mode, 0);
    if (untouched || entry.modified > there.status().modified)
      setModified(folderOf(entry), name, entry.modified);
  }

  void closeFolder(const TreeEntry& entry) {
    if (entry.kind != EntryKind::Folder || entry.path.empty() || folderOf(entry) < 0) return;
    const HomeEntry there = homeOf(entry);
    const bool wasMade = madeFolders_.contains(&entry);
    if (there.exists() && !there.isFolder())
      throw std::system_error(EEXIST, std::generic_category());
    const bool takesMode =
        wasMade || needsOpeningUp(entry) || (isWorkspace() && entry.mode != entry.former.mode);
    if (!there.exists() || !takesMode) return;
    const std::string name = leafOfPath(entry.path);
    const mode_t inherited = there.status().mode & (S_ISGID | S_ISVTX);
    ::fchmodat(folderOf(entry), name.c_str(), entry.mode | inherited, 0);
    if (wasMade) setModified(folderOf(entry), name, entry.modified);
  }

  const TreeMerge& merge_;
  const TreeEntries entries_;
  FolderCursor home_;
  SyncBatch written_;
  std::set<const TreeEntry*> madeFolders_;
  std::set<const TreeEntry*> refused_;
  std::vector<ReturnedLinks::Link> draftedLinks_;
  std::string problems_;
  bool needsSource_ = false;
};

}  // namespace

std::string mergeTree(const TreeMerge& merge) {
  const std::string outcomeFile = merge.source + ".merged";
  const Fd kept = openFile(parentOf(merge.source), O_RDONLY | O_DIRECTORY);
  // The helper of a gateway that has died may still be at it.
  lockFolder(kept, merge.heartbeat);
  if (const Fd outcome = openSpooled(outcomeFile)) return readAt(outcome, 0, bounds::kTextBytes);
  std::string problem;
  bool needsSource = true;
  try {
    std::optional<SealedListing> listing =
        SealedListing::load(merge.source + std::string(kListingEnd));
    if (!listing) throw std::runtime_error("its copy is gone from the spool");
    MergeRun run(merge, std::move(listing->tree.entries));
    problem = run.run();
    needsSource = run.needsSource();
  } catch (const std::runtime_error& error) {
    problem = error.what();
  }
  if (needsSource) problem += "; the job's files are kept in " + merge.source;
  try {
    const Fd outcome =
        openFile(outcomeFile + ".new", O_WRONLY | O_CREAT | O_TRUNC, S_IRUSR | S_IWUSR);
    writeAll(outcome.get(), problem);
    syncFile(outcome, outcomeFile);
    checked(std::rename((outcomeFile + ".new").c_str(), outcomeFile.c_str()), outcomeFile);
    syncFile(kept, outcomeFile);
    if (!needsSource) removeTree(merge.source, merge.heartbeat);
  } catch (const std::system_error&) {
    // The other notes are enough for a repeat, as long as the source is there.
  }
  return problem;
}

}  // namespace ferry
