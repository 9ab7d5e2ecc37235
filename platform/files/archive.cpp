// An entry is the line `KIND MODE SECONDS NANOSECONDS BYTES NAME-LENGTH TARGET-LENGTH`, followed by
// its name, a link's target, and a file's bytes. A folder comes before its contents.
#include "platform/files/archive.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <filesystem>
#include <ranges>
#include <sstream>
#include <stdexcept>
#include <utility>

#include "platform/files/paths.h"
#include "platform/files/tree_walk.h"
#include "platform/hash.h"
#include "platform/host.h"

namespace ferry {
namespace {

// The count of entries comes first, so that an archive with too many is refused at once.
constexpr char kCountEntry = 'n';
constexpr char kFileEntry = 'f';
constexpr char kFolderEntry = 'd';
constexpr char kLinkEntry = 'l';
constexpr char kEndEntry = 'e';
constexpr std::size_t kLongestHeaderLine = 128;

std::string headerOf(char kind, const struct stat& status, std::string_view name,
                     std::string_view target = "") {
  return fmt::format("{} {} {} {} {} {} {}\n{}{}", kind, status.st_mode & ACCESSPERMS,
                     status.st_mtim.tv_sec, status.st_mtim.tv_nsec,
                     kind == kFileEntry ? status.st_size : 0, name.size(), target.size(), name,
                     target);
}

// The header has the same length for any count, since the count is known only after the offsets of
// the other entries have been fixed.
std::string countHeader(std::size_t entries) {
  return fmt::format("{} 0 0 0 {:020} 0 0\n", kCountEntry, entries);
}

void grantOwner(const std::string& path, const struct stat& status, mode_t rights) {
  if ((status.st_mode & rights) != rights) ::chmod(path.c_str(), status.st_mode | rights);
}

void setModeAndTime(const Fd& file, mode_t mode, timespec modified) {
  // Failures are ignored, since some file systems keep neither modes nor times.
  const std::array times{timespec{.tv_nsec = UTIME_OMIT}, modified};
  ::futimens(file.get(), times.data());
  ::fchmod(file.get(), mode & ACCESSPERMS);
}

}  // namespace

ArchiveReader::ArchiveReader(std::string folder, const std::function<void()>& moving)
    : folder_(std::move(folder)) {
  add(countHeader(0), "", 0);
  list("", moving);
  entries_.front().header = countHeader(entries_.size() - 1);
  add(headerOf(kEndEntry, {}, ""), "", 0);
}

void ArchiveReader::list(const std::string& prefix, const std::function<void()>& moving) {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(folder_ + '/' + prefix))
    names.push_back(prefix + entry.path().filename().string());
  std::ranges::sort(names);
  for (const std::string& name : names) {
    moving();
    const std::string path = folder_ + '/' + name;
    struct stat status{};
    checked(::lstat(path.c_str(), &status), name);
    if (S_ISLNK(status.st_mode)) {
      add(headerOf(kLinkEntry, status, name, std::filesystem::read_symlink(path).string()), name,
          0);
    } else if (S_ISREG(status.st_mode)) {
      grantOwner(path, status, S_IRUSR);
      status.st_mode |= S_IRUSR;
      add(headerOf(kFileEntry, status, name), name, static_cast<std::uint64_t>(status.st_size));
    } else if (S_ISDIR(status.st_mode)) {
      grantOwner(path, status, S_IRUSR | S_IXUSR);
      status.st_mode |= S_IRUSR | S_IXUSR;
      add(headerOf(kFolderEntry, status, name), name, 0);
      list(name + '/', moving);
    }
  }
}

void ArchiveReader::add(std::string header, std::string name, std::uint64_t bytes) {
  version_ = digestOf(fmt::format("{} {}", version_, header));
  entries_.push_back({entries_.empty() ? 0 : size(), std::move(header), std::move(name), bytes});
}

std::string ArchiveReader::read(std::uint64_t offset, std::size_t count) const {
  std::string bytes;
  for (auto entry = std::ranges::upper_bound(entries_, offset, {}, &Entry::end);
       entry != entries_.end() && bytes.size() < count; ++entry) {
    const auto reached = [&] { return offset + bytes.size(); };
    const std::uint64_t body = entry->end() - entry->bytes;
    if (reached() < body)
      bytes += entry->header.substr(reached() - entry->offset, count - bytes.size());
    const std::size_t wanted =
        std::min<std::uint64_t>(entry->end() - reached(), count - bytes.size());
    if (wanted == 0) continue;
    const Fd file = openFile(folder_ + '/' + entry->name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    const std::string part = readAt(file, reached() - body, wanted);
    if (part.size() < wanted)
      throw std::runtime_error(entry->name + " changed while it was copied");
    bytes += part;
  }
  return bytes;
}

ArchiveWriter::ArchiveWriter(const std::string& folder, std::size_t mostEntries)
    : root_(openFile(folder, O_RDONLY | O_DIRECTORY)),
      entriesLeft_(mostEntries),
      draftName_(fmt::format(".ferry.{:016x}", randomNumber())) {}

ArchiveWriter::~ArchiveWriter() {
  if (draft_) ::unlinkat(parent_.get(), draftName_.c_str(), 0);
}

void ArchiveWriter::add(std::string_view bytes) {
  const std::string all = std::exchange(pending_, {}).append(bytes);
  std::string_view rest = all;
  while (!rest.empty()) {
    if (ended_) throw std::runtime_error("bytes follow the end of the archive");
    if (bytesLeft_ > 0) {
      const std::string_view part = rest.substr(0, bytesLeft_);
      if (draft_) writeAll(draft_.get(), part);
      rest.remove_prefix(part.size());
      bytesLeft_ -= part.size();
    } else if (std::optional<Entry> entry = takeHeader(rest)) {
      begin(std::move(*entry));
    } else {
      break;
    }
    if (bytesLeft_ == 0 && draft_) endFile();
  }
  pending_ = rest;
}

std::optional<ArchiveWriter::Entry> ArchiveWriter::takeHeader(std::string_view& bytes) {
  const std::size_t lineEnd = bytes.substr(0, kLongestHeaderLine).find('\n');
  if (lineEnd == std::string_view::npos && bytes.size() < kLongestHeaderLine) return std::nullopt;
  std::istringstream line{std::string(bytes.substr(0, std::min(lineEnd, kLongestHeaderLine)))};
  Entry entry;
  std::size_t nameBytes = 0;
  std::size_t targetBytes = 0;
  line >> entry.kind >> entry.mode >> entry.modified.tv_sec >> entry.modified.tv_nsec >>
      entry.bytes >> nameBytes >> targetBytes;
  if (!line || lineEnd == std::string_view::npos || nameBytes > PATH_MAX || targetBytes > PATH_MAX)
    throw std::runtime_error("the archive is damaged");
  const std::string_view names = bytes.substr(lineEnd + 1);
  if (names.size() < nameBytes + targetBytes) return std::nullopt;
  entry.name = names.substr(0, nameBytes);
  entry.target = names.substr(nameBytes, targetBytes);
  bytes = names.substr(nameBytes + targetBytes);
  return entry;
}

void ArchiveWriter::begin(Entry entry) {
  ended_ = entry.kind == kEndEntry;
  if (ended_) return;
  if (entriesLeft_ < (entry.kind == kCountEntry ? entry.bytes : 1))
    throw std::length_error("the archive has too many entries");
  if (entry.kind == kCountEntry) return;
  --entriesLeft_;
  if (!leadsDownwards(entry.name)) throw std::runtime_error("a name leads out of the folder");
  entry_ = std::move(entry);
  bytesLeft_ = entry_.bytes;
  const std::string leaf = leafOfPath(entry_.name);
  parent_ = openFolder(std::string_view(entry_.name).substr(0, entry_.name.size() - leaf.size()));
  struct stat there{};
  if (!parent_) {
    skipped_.push_back(entry_.name);
  } else if (::fstatat(parent_.get(), leaf.c_str(), &there, AT_SYMLINK_NOFOLLOW) == 0) {
    const bool same = (entry_.kind == kFolderEntry && S_ISDIR(there.st_mode)) ||
                      (entry_.kind == kLinkEntry && S_ISLNK(there.st_mode) &&
                       std::cmp_equal(there.st_size, entry_.target.size())) ||
                      (entry_.kind == kFileEntry && S_ISREG(there.st_mode) &&
                       std::cmp_equal(there.st_size, entry_.bytes) &&
                       there.st_mtim.tv_sec == entry_.modified.tv_sec &&
                       there.st_mtim.tv_nsec == entry_.modified.tv_nsec);
    if (!same) skipped_.push_back(entry_.name);
  } else if (entry_.kind == kFolderEntry) {
    checked(::mkdirat(parent_.get(), leaf.c_str(), S_IRWXU), entry_.name);
    madeFolders_.push_back(entry_);
  } else if (entry_.kind == kLinkEntry) {
    checked(::symlinkat(entry_.target.c_str(), parent_.get(), leaf.c_str()), entry_.name);
    ++files_;
  } else {
    draft_ = Fd(checked(::openat(parent_.get(), draftName_.c_str(),
                                 O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR),
                        entry_.name));
  }
}

void ArchiveWriter::endFile() {
  setModeAndTime(draft_, entry_.mode, entry_.modified);
  checked(::fsync(draft_.get()), entry_.name);
  checked(
      ::renameat(parent_.get(), draftName_.c_str(), parent_.get(), leafOfPath(entry_.name).c_str()),
      entry_.name);
  draft_ = Fd();
  ++files_;
}

void ArchiveWriter::finish() {
  if (!ended_) throw std::runtime_error("the archive was cut short");
  // The deepest folders come first, since a folder's final mode may forbid entering it.
  for (const Entry& made : std::views::reverse(madeFolders_)) {
    const Fd folder = openFolder(made.name);
    setModeAndTime(folder, made.mode, made.modified);
    checked(::fsync(folder.get()), made.name);
  }
  checked(::fsync(root_.get()), "fsync");
}

Fd ArchiveWriter::openFolder(std::string_view path) const {
  constexpr int kFlags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
  Fd folder(checked(::openat(root_.get(), ".", kFlags), "open"));
  for (const std::filesystem::path& part : std::filesystem::path(path)) {
    if (!part.empty() && folder) folder = Fd(::openat(folder.get(), part.c_str(), kFlags));
  }
  return folder;
}

}  // namespace ferry
