#include "cluster_adapter/queueing/scheduler_call.h"

#include <fmt/core.h>

#include "platform/slurm_folder.h"

namespace ferry {

std::string gatewaysPath(const DriverSettings& settings) {
  // A gateway that was started after `ferry env --slurm` would otherwise submit to itself.
  const std::string path = withoutSlurmCommandsDir(valueIn(settings.environment, "PATH"));
  return path.empty() ? "/usr/bin:/bin" : path;
}

CommandCall schedulerCall(const DriverSettings& settings, std::vector<std::string> words,
                          const Account& account, WordList passedOn) {
  // The runner inherits this PATH, and a job's blaunch finds the scheduler's launcher on it.
  std::string path = gatewaysPath(settings);
  if (!settings.binDir.empty()) {
    words.front().insert(0, settings.binDir + '/');
    path.insert(0, settings.binDir + ':');
  }
  CommandCall call{account, std::move(words), {"LC_ALL=C", "PATH=" + path}};
  const auto passOn = [&](std::string_view name) {
    if (const std::string value = valueIn(settings.environment, name); !value.empty())
      call.environment.push_back(fmt::format("{}={}", name, value));
  };
  passOn("LD_LIBRARY_PATH");
  passOn("TZ");
  std::ranges::for_each(passedOn, passOn);
  if (!account.name.empty()) {
    call.environment.insert(call.environment.end(),
                            {"HOME=" + account.home, "USER=" + account.name});
  }
  return call;
}

}  // namespace ferry
