#include "tests/support/mounts.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mount.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <stdexcept>
#include <utility>

namespace ferry::test {
namespace {

constexpr const char* kBindfs = "/usr/bin/bindfs";

}  // namespace

SmallDisk::SmallDisk(std::string folder, const std::string& options) : folder_(std::move(folder)) {
  std::filesystem::create_directories(folder_);
  checked(::mount("none", folder_.c_str(), "tmpfs", 0, ("mode=755," + options).c_str()), folder_);
}

SmallDisk::~SmallDisk() { ::umount2(folder_.c_str(), MNT_DETACH); }

std::optional<std::string> CachingMount::whyUnavailable() {
  if (::geteuid() != 0 || !Fd(::open("/dev/fuse", O_RDWR | O_CLOEXEC)))
    return "This test needs root and /dev/fuse.";
  if (::access(kBindfs, X_OK) != 0) return "This test needs bindfs.";
  return std::nullopt;
}

CachingMount::CachingMount(const std::string& served, std::string folder)
    : folder_(std::move(folder)) {
  std::filesystem::create_directories(served);
  std::filesystem::create_directories(folder_);
  server_ = std::make_unique<ChildProcess>(ChildProcess::Launch{
      .words = {kBindfs, "-f", "-o", "attr_timeout=60,entry_timeout=60,negative_timeout=60", served,
                folder_},
      .environment = {"PATH=/usr/sbin:/usr/bin:/sbin:/bin"},
      .folder = "/"});
  for (struct statfs disk{};
       ::statfs(folder_.c_str(), &disk) != 0 || disk.f_type != FUSE_SUPER_MAGIC;) {
    if (server_->wait(10)) throw std::runtime_error("bindfs: " + server_->errors());
  }
}

CachingMount::~CachingMount() {
  hang(false);
  ::umount2(folder_.c_str(), MNT_DETACH);
}

void CachingMount::hang(bool hangs) const { ::kill(server_->pid(), hangs ? SIGSTOP : SIGCONT); }

}  // namespace ferry::test
