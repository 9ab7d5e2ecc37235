#include "gateway/daemon/state_dir.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>

#include "storage/store.h"

namespace ferry {
namespace {

namespace fs = std::filesystem;

constexpr const char* kLockFile = "/ferryd.lock";

// Every user must be able to reach the socket in the folder, so its mode does not depend on the
// umask.
bool makeIfMissing(const std::string& stateDir) {
  if (!fs::create_directories(stateDir)) return false;
  fs::permissions(stateDir, fs::perms::owner_all | fs::perms::group_exec | fs::perms::others_exec);
  return true;
}

Fd lock(const std::string& stateDir, int flags) {
  Fd file = openFile(stateDir + kLockFile, O_WRONLY | O_NOFOLLOW | flags, S_IRUSR | S_IWUSR);
  if (::lockf(file.get(), F_TLOCK, 0) == 0) return file;
  if (errno != EAGAIN && errno != EACCES) throwErrno("cannot lock " + stateDir);
  throw StoreInUse("cannot open the store " + storeIn(stateDir) +
                   ": another gateway, or a `ferry` command, has it open");
}

}  // namespace

Fd occupyStateDir(const std::string& stateDir) {
  makeIfMissing(stateDir);
  return lock(stateDir, O_CREAT);
}

Fd borrowStateDir(const std::string& stateDir, const std::string& envDir) {
  if (makeIfMissing(stateDir) && ::geteuid() == 0) {
    struct stat owner{};
    checked(::stat(envDir.c_str(), &owner), envDir);
    checked(::lchown(stateDir.c_str(), owner.st_uid, owner.st_gid), stateDir);
  }
  return fs::exists(stateDir + kLockFile) ? lock(stateDir, 0) : Fd();
}

}  // namespace ferry
