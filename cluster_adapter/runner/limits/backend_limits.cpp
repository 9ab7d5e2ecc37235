#include "cluster_adapter/runner/limits/backend_limits.h"

#include <csignal>
#include <fstream>

#include "cluster_adapter/queueing/backend_variables.h"
#include "cluster_adapter/runner/limits/figures.h"
#include "cluster_adapter/text.h"
#include "platform/child_process.h"
#include "platform/host.h"

namespace ferry {
namespace {

// The file with the line `oom_kill`, in whichever version of cgroups controls memory here.
std::string memoryEventsFile() {
  constexpr std::string_view kFirstVersion = ":memory:";
  constexpr std::string_view kSecondVersion = "0::";
  std::string unified;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    if (const std::size_t at = line.find(kFirstVersion); at != std::string::npos) {
      return "/sys/fs/cgroup/memory" + line.substr(at + kFirstVersion.size()) +
             "/memory.oom_control";
    }
    if (line.starts_with(kSecondVersion))
      unified = "/sys/fs/cgroup" + line.substr(kSecondVersion.size()) + "/memory.events";
  }
  return unified;
}

}  // namespace

// Slurm tells the job's end from 23.02 on, which also covers limits that the gateway cannot see.
Seconds backendRunLimit(const Variables& inherited) {
  const auto secondsIn = [&](std::string_view name) {
    return Seconds(leadingNumber(valueOf(inherited, name)));
  };
  const Seconds left =
      secondsIn("SLURM_JOB_END_TIME") - std::chrono::floor<Seconds>(wallNow().time_since_epoch());
  return left > Seconds(0) ? left : secondsIn(kBackendRunLimitVariable);
}

BackendMemory::BackendMemory(AdapterKind adapter)
    : eventsFile_(adapter == AdapterKind::Local ? "" : memoryEventsFile()),
      killsBefore_(kernelsKills()) {}

// The control group may hold other jobs too, so a kill counts only for a job that died of SIGKILL.
bool BackendMemory::explains(const RunResult& result) const {
  return result.reason == EndReason::None && result.exitCode == kSignalExitBase + SIGKILL &&
         kernelsKills() > killsBefore_;
}

std::uint64_t BackendMemory::kernelsKills() const {
  return eventsFile_.empty() ? 0 : Figures(eventsFile_)["oom_kill"];
}

}  // namespace ferry
