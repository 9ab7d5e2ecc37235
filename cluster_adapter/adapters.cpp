#include "cluster_adapter/adapters.h"

#include <unistd.h>

#include <algorithm>

#include "cluster_adapter/local/local_adapter.h"
#include "cluster_adapter/lsf/lsf.h"
#include "cluster_adapter/queueing/queueing_adapter.h"
#include "cluster_adapter/slurm/slurm.h"
#include "cluster_adapter/text.h"

namespace ferry {

std::unique_ptr<Adapter> makeAdapter(AdapterKind kind, EventLoop& loop, HelperPool& helpers,
                                     Adapter::Listener listener) {
  if (kind == AdapterKind::Local)
    return std::make_unique<LocalAdapter>(loop, helpers, std::move(listener));
  std::unique_ptr<BatchSystem> system;
  if (kind == AdapterKind::Slurm) {
    system = std::make_unique<Slurm>(loop);
  } else {
    system = std::make_unique<Lsf>(loop);
  }
  return std::make_unique<QueueingAdapter>(loop, std::move(system), std::move(listener));
}

std::vector<std::string> missingCommands(const DriverSettings& settings) {
  if (settings.adapter != AdapterKind::Slurm) return {};
  std::string path =
      settings.binDir.empty() ? valueIn(settings.environment, "PATH") : settings.binDir;
  if (path.empty()) path = Slurm::kDefaultPath;
  std::vector<std::string> missing;
  for (const char* name : {"sbatch", "squeue", "sinfo", "scancel", "scontrol"}) {
    const auto hasIt = [&](std::string_view folder) {
      return ::access((std::string(folder) + '/' + name).c_str(), X_OK) == 0;
    };
    if (std::ranges::none_of(partsOf(path, ":"), hasIt)) missing.emplace_back(name);
  }
  return missing;
}

}  // namespace ferry
