// The gateway's side of the back ends that the registry lists.
#pragma once

#include <memory>

#include "cluster_adapter/adapter.h"
#include "cluster_adapter/helper_pool.h"

namespace ferry {

// The arguments of every adapter's factory. The loop and the pool must outlive the adapter.
struct AdapterParts {
  EventLoop& loop;
  HelperPool& helpers;
  Adapter::Listener listener;
};

#define FERRY_BACKEND(number, folder)                       \
  namespace folder {                                        \
  std::unique_ptr<Adapter> makeAdapter(AdapterParts parts); \
  }
#include "cluster_adapter/registry/backends.inc"
#undef FERRY_BACKEND

// Throws std::invalid_argument if the registry has no such back end.
std::unique_ptr<Adapter> makeAdapter(BackendId id, AdapterParts parts);

// Those of BackendTraits::commands that this process would not find.
std::vector<std::string> missingCommands(const DriverSettings& settings);

}  // namespace ferry
