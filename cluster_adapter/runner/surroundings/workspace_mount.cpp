#include "cluster_adapter/runner/surroundings/workspace_mount.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <set>

#include "cluster_adapter/runner/surroundings/mount_points.h"
#include "cluster_adapter/runner/surroundings/surroundings.h"
#include "platform/files/tree_walk.h"

namespace ferry {
namespace {

constexpr mode_t kOpenFolderMode = 0755;

void mountAt(const std::string& target, const std::string& source, unsigned long flags) {
  checked(::mount(source.c_str(), target.c_str(), nullptr, flags, nullptr), "mount " + target);
}

void mountEmptyFolder(const std::string& target) {
  checked(::mount("ferry", target.c_str(), "tmpfs", MS_NOSUID | MS_NODEV, "mode=755"),
          "mount " + target);
}

void enterMountNamespace() {
  if (::unshare(CLONE_NEWNS) != 0) enterUserNamespace(CLONE_NEWNS, ::geteuid(), ::getegid());
  // What the node mounts later still shows, and what is mounted here stays here.
  mountAt("/", "", MS_REC | MS_SLAVE);
}

// A folder that may be entered but not listed still shows the way to `needed`.
std::set<std::string> entriesToShow(const std::string& original, const std::string& needed) {
  std::set<std::string> names;
  std::error_code unlisted;
  for (const auto& entry : std::filesystem::directory_iterator(original, unlisted))
    names.insert(entry.path().filename());
  const std::string inside = pathIn(original, "");
  if (needed.starts_with(inside))
    names.insert(needed.substr(inside.size(), needed.find('/', inside.size()) - inside.size()));
  return names;
}

void showEntry(const std::string& original, const std::string& shown) {
  struct stat status{};
  if (::lstat(original.c_str(), &status) != 0) return;
  if (S_ISLNK(status.st_mode)) {
    checked(::symlink(linkTarget(AT_FDCWD, original).c_str(), shown.c_str()), original);
    return;
  }
  if (S_ISDIR(status.st_mode)) {
    checked(::mkdir(shown.c_str(), kOpenFolderMode), original);
  } else {
    openFile(shown, O_WRONLY | O_CREAT, S_IRUSR);
  }
  mountAt(shown, original, MS_BIND | MS_REC);
}

// Shows `source` at `path` by covering a folder above that path with one in memory.
class Cover {
 public:
  Cover(const AttemptFolder& folder, std::string covered)
      : covered_(std::move(covered)), draft_(folder.file("view")) {
    makeFolders(draft_, S_IRWXU);
    mountEmptyFolder(draft_);
    // The draft lies below one of the entries that it is to show, and must not hold itself.
    mountAt(draft_, "", MS_UNBINDABLE);
  }

  void keepEntries(const std::string& except) const {
    for (const std::string& name : entriesToShow(covered_, draft_)) {
      if (pathIn(covered_, name) != except) showEntry(pathIn(covered_, name), pathIn(draft_, name));
    }
  }

  void finish(const std::string& source, const std::string& path) const {
    const std::string inDraft = draft_ + '/' + path.substr(covered_.size());
    makeFolders(inDraft, kOpenFolderMode);
    mountAt(inDraft, source, MS_BIND | MS_REC);
    mountAt(draft_, "", MS_PRIVATE);
    mountAt(draft_, "", MS_REMOUNT | MS_BIND | MS_RDONLY | MS_NOSUID | MS_NODEV);
    checked(::chdir(draft_.c_str()), draft_);
    mountAt(covered_, ".", MS_MOVE);
    if (covered_ == "/") checked(::chroot("."), "chroot");
  }

 private:
  std::string covered_;
  std::string draft_;
};

bool isSameFolderHere(const std::string& first, const std::string& second) {
  std::error_code missing;
  return std::filesystem::equivalent(first, second, missing);
}

void showAt(const AttemptFolder& folder, const std::string& source, const std::string& path) {
  if (isSameFolderHere(source, path)) return;
  const std::string absent = firstAbsentPart(folder, path);
  if (absent.empty() || (absent == path && isRealFolder(path)))
    return mountAt(path, source, MS_BIND | MS_REC);
  std::error_code unknown;
  const bool hasMountPoint = std::filesystem::is_directory(absent, unknown);
  const Cover cover(folder, hasMountPoint ? absent : parentOf(absent));
  if (!hasMountPoint) cover.keepEntries(absent);
  cover.finish(source, path);
}

}  // namespace

void enterUserNamespace(int flags, uid_t uid, gid_t gid) {
  const std::string users = fmt::format("{} {} 1", uid, ::geteuid());
  const std::string groups = fmt::format("{} {} 1", gid, ::getegid());
  checked(::unshare(CLONE_NEWUSER | flags), "this host allows no user namespace");
  const auto write = [](const std::string& name, std::string_view text) {
    writeAll(openFile("/proc/self/" + name, O_WRONLY).get(), text);
  };
  write("uid_map", users);
  write("setgroups", "deny");
  write("gid_map", groups);
}

void mountWorkspace(const AttemptFolder& folder, const Workspace& workspace) {
  const std::string tree = workspaceCopyIn(folder).tree();
  if (isSameFolderHere(tree, workspace.root)) return;
  const UmaskScope unmasked(0);
  enterMountNamespace();
  showAt(folder, tree, workspace.root);
  if (!workspace.alias.empty() && isRealFolder(workspace.aliasTarget))
    showAt(folder, workspace.aliasTarget, workspace.alias);
  if (folder.isGone()) throw std::runtime_error("the spool lies below the workspace's path");
}

bool canMountWorkspace(const AttemptFolder& folder, const Workspace& workspace) {
  const pid_t child = checked(::fork(), "fork");
  if (child == 0) {
    try {
      mountWorkspace(folder, workspace);
      ::_exit(0);
    } catch (const std::exception& error) {
      fmt::print(stderr, "ferry-runner: {}\n", error.what());
      ::_exit(1);
    }
  }
  int status = 1;
  TEMP_FAILURE_RETRY(::waitpid(child, &status, 0));
  return status == 0;
}

bool hostAllowsMounts() try {
  constexpr uid_t kNobody = 65534;
  if (::geteuid() == 0 && ::setgid(kNobody) == 0 && ::setuid(kNobody) == 0)
    ::prctl(PR_SET_DUMPABLE, 1);  // Otherwise its files in /proc would stay root's.
  enterMountNamespace();
  mountEmptyFolder("/dev");
  return true;
} catch (const std::system_error&) {
  return false;
}

}  // namespace ferry
