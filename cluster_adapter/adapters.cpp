#include "cluster_adapter/adapters.h"

#include <unistd.h>

#include <algorithm>
#include <stdexcept>

#include "cluster_adapter/queueing/scheduler_call.h"
#include "cluster_adapter/spool_layout.h"
#include "cluster_adapter/text.h"

namespace ferry {

std::unique_ptr<Adapter> makeAdapter(BackendId id, AdapterParts parts) {
  switch (id.value) {
#define FERRY_BACKEND(number, folder) \
  case number:                        \
    return folder::makeAdapter(std::move(parts));
#include "cluster_adapter/registry/backends.inc"
#undef FERRY_BACKEND
    default:
      throw std::invalid_argument("no back end has the number " + std::to_string(id.value));
  }
}

std::vector<std::string> missingCommands(const DriverSettings& settings) {
  const std::string path = settings.binDir.empty() ? gatewaysPath(settings) : settings.binDir;
  std::vector<std::string> missing;
  for (const std::string_view name : settings.adapter.commands) {
    const auto hasIt = [&](std::string_view folder) {
      return ::access(pathIn(folder, name).c_str(), X_OK) == 0;
    };
    if (std::ranges::none_of(partsOf(path, ":"), hasIt)) missing.emplace_back(name);
  }
  return missing;
}

}  // namespace ferry
