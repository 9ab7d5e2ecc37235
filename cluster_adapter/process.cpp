#include "cluster_adapter/process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <system_error>

#include "cluster_adapter/text.h"
#include "platform/child_process.h"

namespace ferry {
namespace {

constexpr std::size_t kProcFileBytes = 4096;

// `fields` starts at the third field of /proc/PID/stat; `number` is as in proc(5).
std::uint64_t statField(std::string_view fields, int number) {
  for (int field = 3; field < number; ++field) fields.remove_prefix(fields.find(' ') + 1);
  return leadingNumber<std::uint64_t>(fields);
}

// Throws where bootId() would be empty, since a wrong name would make a live process seem dead.
std::string nameOf(pid_t pid, std::uint64_t startTicks) {
  constexpr std::size_t kUuidBytes = 36;
  const Fd boot = openFile("/proc/sys/kernel/random/boot_id", O_RDONLY);
  return fmt::format("{}.{}.{}", pid, startTicks, readUpTo(boot.get(), kUuidBytes));
}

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

std::optional<ProcessFacts> processFacts(pid_t pid) try {
  const Fd file = openFile(fmt::format("/proc/{}/stat", pid), O_RDONLY);
  const std::string text = readUpTo(file.get(), kProcFileBytes);
  const std::size_t nameEnd = text.rfind(") ");
  if (nameEnd == std::string::npos) return std::nullopt;
  const std::string_view fields = std::string_view(text).substr(nameEnd + 2);
  return ProcessFacts{
      .pid = pid,
      .parent = static_cast<pid_t>(statField(fields, 4)),
      .group = static_cast<pid_t>(statField(fields, 5)),
      .zombie = fields.starts_with('Z') || fields.starts_with('X'),
      .startTicks = statField(fields, 22),
      .cpuTicks = statField(fields, 14) + statField(fields, 15) + statField(fields, 16) +
                  statField(fields, 17),
      .residentBytes = statField(fields, 24) * static_cast<std::uint64_t>(::getpagesize()),
      .caughtSignals = statField(fields, 34),
      .stopped = fields.starts_with('T')};
} catch (const std::system_error& error) {
  // A shortage of descriptors or memory must not pass for the end of a process.
  const int code = error.code().value();
  if (code != ENOENT && code != ESRCH && code != EACCES && code != EPERM) throw;
  return std::nullopt;
}

std::string processName(pid_t pid) {
  return nameOf(pid, processFacts(pid).value_or(ProcessFacts{}).startTicks);
}

std::optional<pid_t> livingProcess(std::string_view name) {
  const auto pid = leadingNumber<pid_t>(name);
  const std::optional<ProcessFacts> facts = pid > 0 ? processFacts(pid) : std::nullopt;
  if (!facts || facts->zombie || nameOf(pid, facts->startTicks) != name) return std::nullopt;
  return pid;
}

Fd openProcess(pid_t pid) {
  Fd process(static_cast<int>(::syscall(SYS_pidfd_open, pid, 0)));
  if (!process && errno != ESRCH && errno != EINVAL && errno != ENOENT) throwErrno("pidfd_open");
  return process;
}

pid_t startRunnerProgram(const std::string& program, const std::string& argument,
                         const std::vector<int>& handed) {
  SpawnPlan plan;
  const int firstClosed = kFirstHandedFd + static_cast<int>(handed.size());
  std::vector<Fd> copies;  // Above the targets, so that placing one cannot overwrite another.
  for (const int fd : handed) {
    const int target = kFirstHandedFd + static_cast<int>(copies.size());
    copies.emplace_back(checked(::fcntl(fd, F_DUPFD_CLOEXEC, firstClosed), "fcntl"));
    ::posix_spawn_file_actions_adddup2(&plan.actions, copies.back().get(), target);
  }
  ::posix_spawn_file_actions_addclosefrom_np(&plan.actions, firstClosed);
  for (int fd = 0; fd < kFirstHandedFd; ++fd) {
    ::posix_spawn_file_actions_addopen(&plan.actions, fd, "/dev/null", O_RDWR, 0);
  }
  ::posix_spawn_file_actions_addchdir_np(&plan.actions, "/");

  sigset_t signals{};
  ::sigemptyset(&signals);
  ::posix_spawnattr_setsigmask(&plan.attributes, &signals);
  ::sigfillset(&signals);
  ::posix_spawnattr_setsigdefault(&plan.attributes, &signals);
  ::posix_spawnattr_setflags(&plan.attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  std::vector<std::string> arguments = {"ferry-runner", argument};
  std::vector<std::string> environment;
  if (const char* zone = std::getenv("TZ")) environment.push_back(std::string("TZ=") + zone);
  pid_t pid = 0;
  const int error =
      ::posix_spawn(&pid, program.c_str(), &plan.actions, &plan.attributes,
                    nullTerminated(arguments).data(), nullTerminated(environment).data());
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot run " + program);
  return pid;
}

}  // namespace ferry
