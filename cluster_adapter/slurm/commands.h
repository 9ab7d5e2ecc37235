// Runs Slurm's commands with the gateway's settings.
#pragma once

#include <filesystem>

#include "cluster_adapter/command_pool.h"
#include "cluster_adapter/queueing/scheduler_call.h"

namespace ferry::slurm {

class Commands : public CommandPool {
 public:
  using CommandPool::CommandPool;

  void adopt(const DriverSettings& settings) {
    settings_ = settings;
    settings_.spoolDir = std::filesystem::absolute(settings.spoolDir);
    configure(settings);
  }

  [[nodiscard]] const DriverSettings& settings() const { return settings_; }

  [[nodiscard]] CommandCall call(std::vector<std::string> words,
                                 const Account& account = {}) const {
    return schedulerCall(settings_, std::move(words), account, {"SLURM_CONF", "SLURM_CONF_SERVER"});
  }

 private:
  DriverSettings settings_;
};

}  // namespace ferry::slurm
