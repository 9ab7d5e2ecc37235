#include "cluster_adapter/spool/returned_links.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <ranges>
#include <vector>

#include "cluster_adapter/spool/files.h"
#include "platform/files/ignore_patterns.h"

namespace ferry {
namespace {

constexpr int kMostLinksInAPath = 40;  // As in the kernel, which refuses a path with more.

void pushNames(std::vector<std::string>& stack, std::string_view path) {
  std::vector<std::string> names = componentsOf(path);
  std::ranges::move(std::views::reverse(names), std::back_inserter(stack));
}

}  // namespace

ReturnedLinks::Link ReturnedLinks::Link::of(const FileStatus& status, std::string_view path) {
  return {status.inode, status.modified, componentsOf(path).size()};
}

void ReturnedLinks::add(std::span<const Link> links) const {
  if (links.empty()) return;
  const Fd file = openFile(file_, O_WRONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK, S_IRUSR | S_IWUSR);
  ::flock(file.get(), LOCK_EX);
  // A record that a crash cut short is written over.
  writeAt(file, sizeOf(file) - sizeOf(file) % sizeof(Link),
          {reinterpret_cast<const char*>(links.data()), links.size_bytes()});
  syncFile(file, file_);
  syncFolder(parentOf(file_));
}

std::uint64_t ReturnedLinks::depthOf(const struct stat& link) const {
  constexpr std::size_t kBytesPerRead = 8192 * sizeof(Link);
  const Fd file = link.st_uid == ::geteuid() ? openSpooled(file_) : Fd();
  const FileTime modified = Seconds(link.st_mtim.tv_sec) + FileTime(link.st_mtim.tv_nsec);
  for (std::uint64_t offset = 0; file && offset < sizeOf(file); offset += kBytesPerRead) {
    const std::string records = readAt(file, offset, kBytesPerRead);
    for (std::size_t at = 0; at + sizeof(Link) <= records.size(); at += sizeof(Link)) {
      Link known;
      std::memcpy(static_cast<void*>(&known), &records[at], sizeof known);
      if (known.inode == link.st_ino && known.modified == modified) return known.depth;
    }
  }
  return 0;
}

// It resolves the path as the kernel would, and notes each returned link on the way with its tree.
std::string ReturnedLinks::refusalOf(const std::string& path) const {
  namespace fs = std::filesystem;
  if (!exists(file_)) return "";
  std::vector<std::pair<fs::path, fs::path>> passed;
  std::vector<std::string> ahead;
  pushNames(ahead, path);
  fs::path reached = "/";
  for (int followed = 0; !ahead.empty() && followed <= kMostLinksInAPath;) {
    const std::string name = std::move(ahead.back());
    ahead.pop_back();
    if (name == ".") continue;
    reached = name == ".." ? reached.parent_path() : reached / name;
    struct stat status{};
    if (::lstat(reached.c_str(), &status) != 0 || !S_ISLNK(status.st_mode)) continue;
    fs::path tree = reached;
    for (std::uint64_t depth = depthOf(status); depth > 0; --depth) tree = tree.parent_path();
    if (tree != reached) passed.emplace_back(reached, tree);
    const std::string target = linkTarget(AT_FDCWD, reached);
    pushNames(ahead, target);
    reached = target.starts_with('/') ? "/" : reached.parent_path();
    ++followed;
  }
  for (const auto& [link, tree] : passed) {
    if (std::ranges::mismatch(tree, reached).in1 != tree.end())
      return fmt::format(
          "the link {} came back from a job and leads out of {}; to allow that, run touch -h on it",
          link.string(), tree.string());
  }
  return "";
}

void ReturnedLinks::check(const std::string& path) const {
  if (const std::string refusal = refusalOf(path); !refusal.empty())
    throw std::runtime_error(refusal);
}

}  // namespace ferry
