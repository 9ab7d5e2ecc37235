#include "cluster_adapter/runner/limits/backend_limits.h"

#include <csignal>
#include <fstream>

#include "cluster_adapter/queueing/backend_variables.h"
#include "cluster_adapter/runner/limits/figures.h"
#include "cluster_adapter/text.h"
#include "platform/host.h"
#include "platform/spawn.h"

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

Seconds backendRunLimit(const BackendNode& node) {
  const Variables inherited = variablesOf(ownEnvironment());
  if (const Seconds left = node.timeLeft(inherited); left > Seconds(0)) return left;
  return Seconds(leadingNumber(valueOf(inherited, kBackendRunLimitVariable)));
}

BackendMemory::BackendMemory(const JobManifest& manifest)
    : eventsFile_(isUnderScheduler(manifest) ? memoryEventsFile() : ""),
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
