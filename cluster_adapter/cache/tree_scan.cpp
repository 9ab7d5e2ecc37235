#include "cluster_adapter/cache/tree_scan.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <ranges>
#include <system_error>

#include "cluster_adapter/spool_layout.h"
#include "platform/files/workspace.h"

namespace ferry {
namespace {

constexpr int kMostReadings = 4;
constexpr std::uint64_t kLargestKeptFile = 64 * bounds::kMiB;

// A second change within one tick of the file system's clock would leave the stamp as it is. So the
// stamp of a file that has only just changed says nothing.
bool isTooRecent(const FileStatus& status) {
  const bool wholeSeconds = status.changed % Seconds(1) == FileTime(0);
  const FileTime age = std::chrono::system_clock::now().time_since_epoch() - status.changed;
  return std::chrono::abs(age) < (wholeSeconds ? Millis(Seconds(2)) : Millis(30));
}

EntryKind kindOfMode(mode_t mode) {
  if (S_ISREG(mode)) return EntryKind::File;
  if (S_ISDIR(mode)) return EntryKind::Folder;
  return S_ISLNK(mode) ? EntryKind::Link : EntryKind::Absent;
}

class TreeScanner {
 public:
  explicit TreeScanner(const TreeScan& scan) : scan_(scan), earlier_(scan.earlier) {}

  TreeEntries run() {
    // The walk comes first, so that a tree past the bounds is refused before any of it is read.
    TreeTally tally;
    entries_.reserve(scan_.earlier.size());
    walkTree(scan_.top, scan_.rules, [&](FoundEntry&& found) {
      scan_.heartbeat();
      const bool goesOn = tally.add(found) || !scan_.readsFiles;
      add(std::move(found));
      return goesOn;
    });
    if (entries_.empty()) throw std::runtime_error("Not a regular file");
    if (!scan_.readsFiles) return std::move(entries_);
    if (const std::string excess = tally.excess(); !excess.empty())
      throw std::runtime_error("it " + excess);
    for (TreeEntry& entry : entries_) {
      if (entry.kind == EntryKind::File && entry.stamp == 0) read(entry);
    }
    std::erase_if(entries_, [](const TreeEntry& entry) { return entry.kind == EntryKind::Absent; });
    return std::move(entries_);
  }

 private:
  [[nodiscard]] std::string pathOf(const std::string& path) const {
    return pathBelow(scan_.top, path);
  }

  void add(FoundEntry found) {
    TreeEntry entry{.path = std::move(found.path), .kind = kindOfMode(found.status.mode)};
    if (entry.kind == EntryKind::Absent) {
      if (scan_.rules.owned) ::unlink(pathOf(entry.path).c_str());
      return;
    }
    takeAttributes(found.status, entry);
    entry.target = std::move(found.target);
    const TreeEntry* known = entry.kind == EntryKind::File ? earlier_.find(entry.path) : nullptr;
    // In a tree that is to be used again, two names for one file would make one write change both.
    const bool isShared = !scan_.readsFiles && found.status.names > 1;
    if (known != nullptr && known->stamp == stampOf(found.status) && !isShared) {
      entry.blocks = known->blocks;
      entry.stamp = known->stamp;
    }
    entries_.push_back(std::move(entry));
  }

  static void takeAttributes(const FileStatus& status, TreeEntry& entry) {
    entry.mode = static_cast<std::uint16_t>(status.mode & ACCESSPERMS);
    entry.modified = status.modified;
  }

  // Empty if the file has gone.
  [[nodiscard]] Fd openToRead(const TreeEntry& entry) const {
    const std::string path = pathOf(entry.path);
    const bool opensUp = scan_.rules.owned && (entry.mode & S_IRUSR) == 0;
    if (opensUp) ::chmod(path.c_str(), entry.mode | S_IRUSR);
    Fd file(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
    if (!file && ((errno != ENOENT && errno != ENOTDIR) || entry.path.empty()))
      throwErrno(entry.path.empty() ? path : entry.path);
    if (opensUp) ::chmod(path.c_str(), entry.mode);
    return file;
  }

  void read(TreeEntry& entry) const {
    const Fd file = openToRead(entry);
    const auto statusNow = [&] { return freshStatus(file.get(), "", AtLink::Keep); };
    std::optional<FileStatus> before = file ? statusNow() : std::nullopt;
    if (!before || !S_ISREG(before->mode)) {
      entry.kind = EntryKind::Absent;
      return;
    }
    for (int reading = 0; reading < kMostReadings; ++reading) {
      const bool trusted = scan_.rules.owned || !isTooRecent(*before);
      takeAttributes(*before, entry);
      entry.blocks = split(file, before->bytes);
      const std::optional<FileStatus> after = statusNow();
      if (after == before) {
        entry.stamp = trusted ? stampOf(*before) : 0;
        return;
      }
      if (bytesOf(entry.blocks) == before->bytes && split(file, before->bytes) == entry.blocks &&
          after && after->bytes > before->bytes)
        return;
      before = statusNow().value_or(*before);
    }
    throw std::runtime_error((entry.path.empty() ? "it" : entry.path) +
                             " kept changing while it was copied");
  }

  [[nodiscard]] Blocks split(const Fd& file, std::uint64_t bytes) const {
    scan_.heartbeat();
    return splitFile(file, bytes, [&](const Block& block, std::string_view part) {
      scan_.heartbeat();
      if (scan_.keep && bytes <= kLargestKeptFile) scan_.keep(block, part);
    });
  }

  const TreeScan& scan_;
  EntryFinder earlier_;
  TreeEntries entries_;
};

}  // namespace

TreeEntries scanTree(const TreeScan& scan) { return TreeScanner(scan).run(); }

std::uint64_t stampOf(const FileStatus& status) {
  const std::array values{status.inode, status.bytes,
                          static_cast<std::uint64_t>(status.modified.count()),
                          static_cast<std::uint64_t>(status.changed.count())};
  return checksumOf({reinterpret_cast<const char*>(values.data()), sizeof values}) | 1U;
}

void dropEmptyFolders(TreeEntries& entries, const std::function<bool(const TreeEntry&)>& stays) {
  TreeEntries kept;
  for (TreeEntry& entry : std::views::reverse(entries)) {
    const bool holdsSomething = !kept.empty() && kept.back().path.starts_with(entry.path + '/');
    if (entry.kind != EntryKind::Folder || entry.path.empty() || holdsSomething || stays(entry))
      kept.push_back(std::move(entry));
  }
  std::ranges::reverse(kept);
  entries = std::move(kept);
}

}  // namespace ferry
