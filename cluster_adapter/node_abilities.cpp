#include "cluster_adapter/node_abilities.h"

#include <sys/wait.h>
#include <unistd.h>

#include <system_error>

#include "cluster_adapter/process.h"
#include "cluster_adapter/spool_layout.h"
#include "cluster_adapter/text.h"
#include "schema/logic/abilities.h"

namespace ferry {
namespace {

bool probeSucceeds(const std::string& runner) try {
  const pid_t probe = startRunnerProgram(runner, std::string(kProbeArgument));
  int status = 1;
  TEMP_FAILURE_RETRY(::waitpid(probe, &status, 0));
  return status == 0;
} catch (const std::system_error&) {
  return false;
}

bool isOnPath(const RuntimeNames& names, const std::string& path) {
  return std::ranges::any_of(partsOf(path, ":"), [&](std::string_view folder) {
    return ::access(pathIn(folder, names.program).c_str(), X_OK) == 0 ||
           ::access(pathIn(folder, names.formerProgram).c_str(), X_OK) == 0;
  });
}

}  // namespace

std::string searchPathOf(const DriverSettings& settings) {
  constexpr std::string_view kStart = "PATH=";
  for (const std::string& entry : settings.environment) {
    if (entry.starts_with(kStart)) return entry.substr(kStart.size());
  }
  return "";
}

std::vector<std::string> nodeAbilities(const DriverSettings& settings) {
  std::vector<std::string> abilities;
  if (settings.workspaces ? *settings.workspaces : probeSucceeds(settings.helperProgram))
    abilities.emplace_back(ability::kWorkspaces);
  for (const RuntimeNames& names : kRuntimes) {
    if (settings.runtimes ? std::ranges::count(*settings.runtimes, names.runtime) > 0
                          : isOnPath(names, searchPathOf(settings)))
      abilities.emplace_back(names.ability);
  }
  return abilities;
}

}  // namespace ferry
