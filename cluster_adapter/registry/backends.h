// The traits of the back ends that backends.inc lists.
//
// A back end is a folder of cluster_adapter that defines three functions in its namespace. Each is
// built into another library, so that a program links only the side that it needs:
//
//   traits()        traits.cpp    for every program that reads the configuration
//   makeAdapter()   other *.cpp   for the gateway; see adapters.h
//   node()          node/*.cpp    for the runner; see runner/backend_node.h
#pragma once

#include <span>
#include <string_view>

#include "schema/backend.h"

namespace ferry {

#define FERRY_BACKEND(number, folder) \
  namespace folder {                  \
  BackendTraits traits();             \
  }
#include "cluster_adapter/registry/backends.inc"
#undef FERRY_BACKEND

// In the order of the registry.
std::span<const BackendTraits> backends();

// Null if there is no such back end.
const BackendTraits* findBackend(BackendId id);
const BackendTraits* findBackend(std::string_view name);

}  // namespace ferry
