#include "cluster_adapter/registry/backends.h"

#include <algorithm>

namespace ferry {
namespace {

BackendTraits registered(BackendId id, std::string_view name, BackendTraits traits) {
  traits.id = id;
  traits.name = name;
  return traits;
}

}  // namespace

std::span<const BackendTraits> backends() {
  static const std::vector<BackendTraits> all{
#define FERRY_BACKEND(number, folder) registered({number}, #folder, folder::traits()),
#include "cluster_adapter/registry/backends.inc"
#undef FERRY_BACKEND
  };
  return all;
}

const BackendTraits* findBackend(BackendId id) {
  const std::span all = backends();
  const auto found = std::ranges::find(all, id, &BackendTraits::id);
  return found == all.end() ? nullptr : &*found;
}

const BackendTraits* findBackend(std::string_view name) {
  const std::span all = backends();
  const auto found = std::ranges::find(all, name, &BackendTraits::name);
  return found == all.end() ? nullptr : &*found;
}

}  // namespace ferry
