#include "cluster_adapter/runner/job/tree_copy.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <ranges>

#include "cluster_adapter/cache/byte_format.h"
#include "cluster_adapter/cache/tree_writing.h"
#include "cluster_adapter/spool_layout.h"
#include "platform/files/workspace.h"
#include "platform/hash.h"

namespace ferry {
namespace {

// A folder counts as unchanged as long as it exists.
std::uint64_t stateOfEntry(const FoundEntry& entry) {
  const FileStatus& status = entry.status;
  if (S_ISDIR(status.mode)) return digestOf(entry.path);
  return digestOf(
      fmt::format("{} {} {} {}", status.inode, status.bytes, status.modified.count(), entry.path));
}

bool moveIfAbsent(const std::string& source, const std::string& target) {
  return !exists(target) && std::rename(source.c_str(), target.c_str()) == 0;
}

void copyLink(const FoundEntry& link, const std::string& target) {
  std::error_code noLink;
  if (std::filesystem::read_symlink(target, noLink) != link.target)
    checked(::symlink(link.target.c_str(), target.c_str()), link.path);
}

}  // namespace

TreeSnapshot TreeSnapshot::load(const std::string& path) {
  const Fd file = openSpooled(path);
  const std::string bytes = readAt(file, 0, sizeOf(file));
  TreeSnapshot snapshot;
  for (ByteReader reader(bytes); reader.rest().size() >= sizeof(std::uint64_t);)
    snapshot.states_.insert(reader.take<std::uint64_t>());
  return snapshot;
}

void TreeSnapshot::save(const FileSet& files, const std::string& path) {
  if (!leadsToFolder(files.top())) return;
  ByteWriter states;
  walkTree(files.top(), files.walkRules(), [&](FoundEntry&& entry) {
    states.put(stateOfEntry(entry));
    return states.bytes.size() <= kTreeEntries * sizeof(std::uint64_t);
  });
  writeFile(path, states.bytes, S_IRUSR | S_IWUSR);
}

bool TreeSnapshot::has(const FoundEntry& entry) const {
  return states_.contains(stateOfEntry(entry));
}

TreeCopied copyTree(const TreeCopy& copy) {
  const std::string& top = copy.from.top();
  makeFolders(parentOf(copy.to), ACCESSPERMS);
  if (copy.consumesSource && moveIfAbsent(top, copy.to)) return {};
  WalkRules rules = copy.from.walkRules();
  if (copy.consumesSource) {
    rules = {.takes = [&](const std::string& path, bool) {
      return !moveIfAbsent(pathIn(top, path), pathIn(copy.to, path));
    }};
  }
  TreeCopied done;
  TreeTally tally;
  std::vector<FoundEntry> madeFolders;
  walkTree(top, rules, [&](FoundEntry&& entry) {
    const mode_t mode = entry.status.mode;
    const bool isMatch = copy.from.isMatch(entry.path);
    if (isMatch) ++done.matches;
    const bool skipped = !isMatch || (copy.unless != nullptr && copy.unless->has(entry));
    const bool isOrdinary = S_ISDIR(mode) || S_ISREG(mode) || S_ISLNK(mode);
    if (!entry.path.empty() && (skipped || !isOrdinary)) return true;
    if (!tally.add(entry) || !tally.excess().empty())
      throw std::runtime_error("it " + tally.excess());
    if (!skipped) ++done.copied;
    const std::string target = pathBelow(copy.to, entry.path);
    if (S_ISDIR(mode) && !leadsToFolder(target)) madeFolders.push_back(entry);
    makeFolders(S_ISDIR(mode) ? target : parentOf(target), ACCESSPERMS);
    if (S_ISLNK(mode)) copyLink(entry, target);
    if (S_ISREG(mode)) copy.copyFile(pathIn(top, entry.path), target);
    return true;
  });
  for (const FoundEntry& folder : std::views::reverse(madeFolders)) {
    const std::string target = pathBelow(copy.to, folder.path);
    ::chmod(target.c_str(), (folder.status.mode & ACCESSPERMS) | S_IRWXU);
    setModified(AT_FDCWD, target, folder.status.modified);
  }
  done.bytes = tally.total().bytes;
  return done;
}

void removeFromTree(const FileSet& files, const std::function<bool(const FoundEntry&)>& removes) {
  if (!isRealFolder(files.top())) return;
  std::vector<std::string> folders;
  walkTree(files.top(), {.takes = files.walkRules().takes}, [&](FoundEntry&& entry) {
    if (entry.path.empty() || !removes(entry)) return true;
    const std::string path = pathIn(files.top(), entry.path);
    if (S_ISDIR(entry.status.mode)) {
      folders.push_back(path);
    } else {
      ::unlink(path.c_str());
    }
    return true;
  });
  for (const std::string& folder : std::views::reverse(folders)) ::rmdir(folder.c_str());
}

}  // namespace ferry
