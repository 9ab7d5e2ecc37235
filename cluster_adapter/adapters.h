// Makes the adapter that the settings name.
#pragma once

#include <memory>

#include "cluster_adapter/adapter.h"
#include "cluster_adapter/helper_pool.h"

namespace ferry {

std::unique_ptr<Adapter> makeAdapter(AdapterKind kind, EventLoop& loop, HelperPool& helpers,
                                     Adapter::Listener listener);

}  // namespace ferry
