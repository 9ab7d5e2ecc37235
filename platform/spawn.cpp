#include "platform/spawn.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <system_error>

namespace ferry {
namespace {

struct SpawnPlan {
  SpawnPlan() {
    ::posix_spawn_file_actions_init(&actions);
    ::posix_spawnattr_init(&attributes);
  }
  SpawnPlan(const SpawnPlan&) = delete;
  SpawnPlan& operator=(const SpawnPlan&) = delete;
  ~SpawnPlan() {
    ::posix_spawn_file_actions_destroy(&actions);
    ::posix_spawnattr_destroy(&attributes);
  }

  posix_spawn_file_actions_t actions{};
  posix_spawnattr_t attributes{};
};

}  // namespace

pid_t spawn(Spawn request) {
  SpawnPlan plan;
  const int count = static_cast<int>(request.descriptors.size());
  // The copies lie above the targets, so that placing one overwrites no other.
  std::vector<Fd> copies;
  for (int target = 0; const int fd : request.descriptors) {
    if (fd == kDevNull) {
      ::posix_spawn_file_actions_addopen(&plan.actions, target, "/dev/null", O_RDWR, 0);
    } else if (fd != kInherited) {
      copies.emplace_back(checked(::fcntl(fd, F_DUPFD_CLOEXEC, count), "fcntl"));
      ::posix_spawn_file_actions_adddup2(&plan.actions, copies.back().get(), target);
    }
    ++target;
  }
  if (!request.folder.empty())
    ::posix_spawn_file_actions_addchdir_np(&plan.actions, request.folder.c_str());
  if (request.isolation != Isolation::None) {
    ::posix_spawn_file_actions_addclosefrom_np(&plan.actions, count);
    // The gateway blocks and ignores signals that an ordinary program relies on.
    sigset_t signals{};
    ::sigemptyset(&signals);
    ::posix_spawnattr_setsigmask(&plan.attributes, &signals);
    ::sigfillset(&signals);
    ::posix_spawnattr_setsigdefault(&plan.attributes, &signals);
    const int leads =
        request.isolation == Isolation::Group ? POSIX_SPAWN_SETPGROUP : POSIX_SPAWN_SETSID;
    ::posix_spawnattr_setflags(&plan.attributes, static_cast<short>(leads | POSIX_SPAWN_SETSIGMASK |
                                                                    POSIX_SPAWN_SETSIGDEF));
  }
  pid_t pid = 0;
  const int error =
      ::posix_spawnp(&pid, request.program.c_str(), &plan.actions, &plan.attributes,
                     nullTerminated(request.words).data(),
                     request.environment ? nullTerminated(*request.environment).data() : environ);
  if (error != 0)
    throw std::system_error(error, std::generic_category(), "cannot run " + request.program);
  return pid;
}

Fd openProcess(pid_t pid) {
  Fd process(static_cast<int>(::syscall(SYS_pidfd_open, pid, 0)));
  if (!process && errno != ESRCH && errno != EINVAL && errno != ENOENT) throwErrno("pidfd_open");
  return process;
}

// With O_ASYNC, closing one end of a pipe sends the other end's signal to that end's owner. Both
// ends are set up, since either may be closed first.
KillOnExitGuard::KillOnExitGuard(pid_t group) {
  Pipe ends = makePipe();
  ends_ = {std::move(ends.reading), std::move(ends.writing)};
  for (const int end : {ends_[0].get(), ends_[1].get()}) {
    ::fcntl(end, F_SETOWN, -group);
    ::fcntl(end, F_SETSIG, SIGKILL);
    ::fcntl(end, F_SETFL, O_ASYNC);
  }
}

void KillOnExitGuard::disarm() const {
  for (const Fd& end : ends_) ::fcntl(end.get(), F_SETFL, 0);
}

int exitCodeOf(int waitStatus) {
  return WIFEXITED(waitStatus) ? WEXITSTATUS(waitStatus) : kSignalExitBase + WTERMSIG(waitStatus);
}

std::vector<char*> nullTerminated(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace ferry
