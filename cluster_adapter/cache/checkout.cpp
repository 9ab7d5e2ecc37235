#include "cluster_adapter/cache/checkout.h"

#include <fcntl.h>
#include <unistd.h>

#include <ranges>
#include <unordered_set>

#include "cluster_adapter/cache/tree_scan.h"
#include "cluster_adapter/cache/tree_writing.h"

namespace ferry {
namespace {

class CheckoutRun {
 public:
  CheckoutRun(const Checkout& checkout, BlockCache& cache)
      : checkout_(checkout),
        cache_(cache),
        top_(leafOfPath(checkout.path)),
        cursor_(parentOf(checkout.path)),
        written_(checkout.heartbeat) {}

  void run(TreeEntries& wanted) {
    removeUnwanted(wanted);
    EntryFinder present(checkout_.present);
    for (TreeEntry& entry : wanted) {
      checkout_.heartbeat();
      const TreeEntry* there = present.find(entry.path);
      canKeep(there, entry) ? keep(*there, entry) : make(entry);
    }
    // The deepest come first, since a folder's mode may forbid entering it.
    for (const TreeEntry& entry : std::views::reverse(wanted)) {
      if (entry.kind != EntryKind::Folder || !touchedFolders_.contains(entry.path)) continue;
      written_.addFolder(cursor_.open(pathOf(entry)));
      setAttributes(entry);
    }
    written_.addFolder(cursor_.top().get());
    written_.finish();
  }

 private:
  // Relative to the cursor's top.
  [[nodiscard]] std::string pathOf(const TreeEntry& entry) const {
    return pathBelow(top_, entry.path);
  }
  [[nodiscard]] std::string nameOf(const TreeEntry& entry) const {
    return entry.path.empty() ? top_ : leafOfPath(entry.path);
  }
  int folderOf(const TreeEntry& entry) { return cursor_.open(folderOfPath(pathOf(entry))); }

  [[nodiscard]] mode_t modeOf(const TreeEntry& entry) const {
    const mode_t owners = entry.kind == EntryKind::Folder ? S_IRWXU : S_IRUSR | S_IWUSR;
    return entry.mode | (checkout_.openToOwner ? owners : 0);
  }

  void removeUnwanted(const TreeEntries& wanted) {
    EntryFinder finder(wanted);
    std::optional<std::string> removed;
    for (const TreeEntry& there : checkout_.present) {
      if (removed && (removed->empty() || there.path.starts_with(*removed + '/'))) continue;
      const TreeEntry* entry = finder.find(there.path);
      if (entry == nullptr || !canKeep(&there, *entry)) {
        removeTree(pathBelow(checkout_.path, there.path), checkout_.heartbeat);
        removed = there.path;
        touchedFolders_.emplace(folderOfPath(there.path));
      } else if (there.kind == EntryKind::Folder && (there.mode & S_IRWXU) != S_IRWXU) {
        ::fchmodat(folderOf(there), nameOf(there).c_str(), S_IRWXU, 0);
        touchedFolders_.insert(there.path);
      }
    }
    cursor_.forget();
  }

  void keep(const TreeEntry& there, TreeEntry& entry) {
    entry.stamp = there.stamp;
    if (there.mode == entry.mode && there.modified == entry.modified) return;
    if (entry.kind == EntryKind::Folder) {
      touchedFolders_.insert(entry.path);
      return;
    }
    setAttributes(entry);
    if (entry.kind != EntryKind::File) return;
    entry.stamp = stampOf(freshStatus(folderOf(entry), nameOf(entry), AtLink::Keep).value());
    written_.add(Fd(::openat(folderOf(entry), nameOf(entry).c_str(), O_RDONLY | O_CLOEXEC)));
  }

  void make(TreeEntry& entry) {
    if (entry.kind == EntryKind::File) {
      writeFile(entry);
    } else if (entry.kind == EntryKind::Folder) {
      checked(::mkdirat(folderOf(entry), nameOf(entry).c_str(), S_IRWXU), entry.path);
      touchedFolders_.insert(entry.path);
    } else if (entry.kind == EntryKind::Link) {
      checked(::symlinkat(entry.target.c_str(), folderOf(entry), nameOf(entry).c_str()),
              entry.path);
      setAttributes(entry);
    }
    touchedFolders_.emplace(folderOfPath(entry.path));
  }

  void writeFile(TreeEntry& entry) {
    constexpr std::size_t kBytesPerWrite = 512 * bounds::kKiB;
    Fd file(checked(::openat(folderOf(entry), nameOf(entry).c_str(),
                             O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR),
                    entry.path));
    std::uint64_t offset = 0;
    for (const Block& block : entry.blocks) {
      if (!cache_.append(block, buffer_)) throw BlockMissing();
      if (buffer_.size() < kBytesPerWrite) continue;
      writeAt(file, std::exchange(offset, offset + buffer_.size()), buffer_);
      buffer_.clear();
      checkout_.heartbeat();
    }
    writeAll(file.get(), buffer_);
    buffer_.clear();
    ::fchmod(file.get(), modeOf(entry));
    setModified(file.get(), "", entry.modified);
    entry.stamp = stampOf(freshStatus(file.get(), "", AtLink::Keep).value());
    written_.add(std::move(file));
  }

  void setAttributes(const TreeEntry& entry) {
    if (entry.kind != EntryKind::Link)
      ::fchmodat(folderOf(entry), nameOf(entry).c_str(), modeOf(entry), 0);
    setModified(folderOf(entry), nameOf(entry), entry.modified);
  }

  const Checkout& checkout_;
  BlockCache& cache_;
  std::string top_;
  FolderCursor cursor_;
  SyncBatch written_;
  std::unordered_set<std::string> touchedFolders_;
  std::string buffer_;
};

}  // namespace

bool canKeep(const TreeEntry* present, const TreeEntry& wanted) {
  return present != nullptr && present->kind == wanted.kind && present->target == wanted.target &&
         (wanted.kind != EntryKind::File ||
          (present->stamp != 0 && present->blocks == wanted.blocks));
}

void checkOut(const Checkout& checkout, TreeEntries& wanted, BlockCache& cache) {
  CheckoutRun(checkout, cache).run(wanted);
}

}  // namespace ferry
