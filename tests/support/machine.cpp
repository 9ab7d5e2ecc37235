#include "tests/support/machine.h"

#include <fmt/core.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "platform/host.h"

namespace ferry::test {
namespace {

namespace fs = std::filesystem;

struct TestAccount {
  const char* name;
  uid_t uid;
  gid_t gid;
};

constexpr gid_t kUsers = 61100;
constexpr gid_t kLab = 61101;
constexpr std::array kAccounts{TestAccount{"ann", Machine::kAnnsUid, kUsers},
                               TestAccount{"bob", 61002, kLab}, TestAccount{"cat", 61003, kUsers},
                               TestAccount{"ops", 61004, kUsers}, TestAccount{"low", 900, kUsers}};

bool enterPrivateMounts() {
  return ::geteuid() == 0 && ::unshare(CLONE_NEWNS) == 0 &&
         ::mount("none", "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0;
}

// Each killed process hands its own children to us, so this goes on until none is left.
void killDescendants() {
  do {
    std::istringstream children(readFile(fmt::format("/proc/self/task/{}/children", ::getpid())));
    for (pid_t child = 0; children >> child;) ::kill(child, SIGKILL);
    ::usleep(1000);
  } while (::waitpid(-1, nullptr, WNOHANG) >= 0);
}

}  // namespace

// Found once: in a chroot, our own path no longer resolves after a change of mount namespace.
const std::string& builtPrograms() {
  static const std::string folder = fs::canonical(programDir() + "/../../bin");
  return folder;
}

Machine::Machine() : binDir_(builtPrograms()) {
  ::umask(022);
  checked(::prctl(PR_SET_CHILD_SUBREAPER, 1), "prctl");
  for (const TestAccount& account : kAccounts) fs::create_directories(home(account.name));
  if (!enterPrivateMounts()) return;
  makeAccounts();
  fs::create_directory(dir_ / "bin");
  bind(binDir_, dir_ / "bin");
  fs::create_directory(dir_ / "bin-slurm");
  bind(binDir_ + "-slurm", dir_ / "bin-slurm");
  binDir_ = dir_ / "bin";
}

Machine::~Machine() {
  killDescendants();
  for (const std::string& target : mounts_) ::umount2(target.c_str(), MNT_DETACH);
}

void Machine::makeAccounts() {
  std::string passwd =
      fmt::format("root:x:0:0::{}:/bin/sh\nnobody:x:65534:65534::/:/bin/sh\n", dir_.path());
  for (const auto& [name, uid, gid] : kAccounts) {
    passwd += fmt::format("{}:x:{}:{}::{}:/bin/sh\n", name, uid, gid, home(name));
    checked(::chown(home(name).c_str(), uid, gid), name);
    fs::permissions(home(name), fs::perms::owner_all);
  }
  writeFile(dir_ / "passwd", passwd);
  writeFile(dir_ / "group", fmt::format("root:x:0:\nusers:x:{}:\nlab:x:{}:ann\n", kUsers, kLab));
  bind(dir_ / "passwd", "/etc/passwd");
  bind(dir_ / "group", "/etc/group");
}

void Machine::addCrowd(uid_t size) const {
  std::ofstream passwd(dir_ / "passwd", std::ios::app);
  for (uid_t user = 1; user <= size; ++user)
    passwd << fmt::format("user{}:x:{}:{}::/:/bin/sh\n", user, kCrowdUid + user, kUsers);
}

// Read-only, so that nothing a test does, its clean-up included, can reach the source.
void Machine::bind(const std::string& source, const std::string& target) {
  checked(::mount(source.c_str(), target.c_str(), nullptr, MS_BIND, nullptr), target);
  mounts_.push_back(target);
  checked(::mount("none", target.c_str(), nullptr, MS_BIND | MS_REMOUNT | MS_RDONLY, nullptr),
          target);
}

}  // namespace ferry::test
