#include "cluster_adapter/runner/processes/job_mark.h"

#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <filesystem>
#include <optional>
#include <system_error>
#include <thread>

#include "cluster_adapter/process.h"
#include "cluster_adapter/text.h"
#include "platform/host.h"

namespace ferry {
namespace {

constexpr rlim_t kMarkBit = rlim_t{1} << 62U;
constexpr unsigned kPidBits = 22;

std::string_view bootOf(std::string_view process) { return process.substr(process.rfind('.') + 1); }

// No two processes of one boot have the same pid and start time.
rlim_t markOf(std::string_view owner) {
  const auto startTicks = leadingNumber<rlim_t>(owner.substr(owner.find('.') + 1));
  return kMarkBit | startTicks << kPidBits | leadingNumber<rlim_t>(owner);
}

// prlimit() would refuse for a process that has changed its group.
bool hasMark(pid_t pid, rlim_t mark) {
  return mentions(readProcFile(pid, "limits"), {fmt::format(" {} ", mark)});
}

// Returns whether any was alive.
bool killMarked(rlim_t mark) {
  bool found = false;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    const auto pid = leadingNumber<pid_t>(entry.path().filename().native());
    if (pid <= 0 || !hasMark(pid, mark)) continue;
    const std::optional<ProcessFacts> facts = processFacts(pid);
    // A zombie is signalled too, since its other threads may still run.
    ::kill(pid, SIGKILL);
    found = found || (facts && !facts->zombie);
  }
  return found;
}

}  // namespace

void markAsProcessOf(std::string_view owner) {
  const rlimit marked{.rlim_cur = markOf(owner), .rlim_max = RLIM_INFINITY};
  ::setrlimit(RLIMIT_LOCKS, &marked);
}

bool isMarked() {
  rlimit locks{};
  return ::getrlimit(RLIMIT_LOCKS, &locks) == 0 && locks.rlim_cur / kMarkBit == 1;
}

bool endProcessesOf(std::string_view owner) {
  if (bootOf(owner) != bootOf(processName(::getpid())) || livingProcess(owner)) return true;
  const SteadyTime deadline = steadyNow() + Seconds(1);
  // Twice, since a process may fork and end while the list is read.
  for (int clearRounds = 0; clearRounds < 2;) {
    if (!killMarked(markOf(owner))) {
      ++clearRounds;
      continue;
    }
    if (steadyNow() > deadline) return false;
    clearRounds = 0;
    std::this_thread::sleep_for(Millis(2));
  }
  return true;
}

}  // namespace ferry
