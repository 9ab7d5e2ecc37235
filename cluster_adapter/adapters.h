// Makes the adapter that the settings name.
#pragma once

#include <memory>

#include "cluster_adapter/adapter.h"
#include "cluster_adapter/helper_pool.h"

namespace ferry {

std::unique_ptr<Adapter> makeAdapter(AdapterKind kind, EventLoop& loop, HelperPool& helpers,
                                     Adapter::Listener listener);

// Slurm's commands that this process would not find. The LSF adapter reports its own lack.
std::vector<std::string> missingCommands(const DriverSettings& settings);

}  // namespace ferry
