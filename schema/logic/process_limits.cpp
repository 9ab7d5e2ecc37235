#include "schema/logic/process_limits.h"

#include <sys/resource.h>

#include <algorithm>
#include <array>

namespace ferry {
namespace {

struct ProcessResourceRow {
  ProcessResourceNames names;
  std::optional<int> systemResource;
};

// In the order of ProcessResource.
constexpr auto kProcessResources = std::to_array<ProcessResourceRow>({
    {{"CORELIMIT", BareUnit::UnitForLimits}, RLIMIT_CORE},
    {{"DATALIMIT", BareUnit::Kilobytes}, RLIMIT_DATA},
    {{"FILELIMIT", BareUnit::Kilobytes}, RLIMIT_FSIZE},
    {{"STACKLIMIT", BareUnit::UnitForLimits}, RLIMIT_STACK},
    {{"VMEMLIMIT", BareUnit::Kilobytes}, RLIMIT_AS},
    {{"OPENFILELIMIT"}, RLIMIT_NOFILE},
    {{"PROCESSCPULIMIT"}, RLIMIT_CPU},
    {{"USERPROCESSLIMIT"}, RLIMIT_NPROC},
    {{"SWAPLIMIT", BareUnit::UnitForLimits}},
    {{"PROCESSLIMIT"}},
    {{"THREADLIMIT"}},
});

}  // namespace

const ProcessResourceNames& namesOf(ProcessResource resource) {
  return kProcessResources.at(static_cast<std::size_t>(resource)).names;
}

std::optional<int> systemResourceOf(ProcessResource resource) {
  return kProcessResources.at(static_cast<std::size_t>(resource)).systemResource;
}

std::optional<std::uint64_t> limitOn(ProcessResource resource,
                                     std::span<const ProcessLimit> limits) {
  const auto found = std::ranges::find(limits, resource, &ProcessLimit::resource);
  return found == limits.end() ? std::nullopt : std::optional(found->amount);
}

void addMissingLimits(std::vector<ProcessLimit>& limits, std::span<const ProcessLimit> defaults) {
  for (const ProcessLimit& usual : defaults) {
    if (!limitOn(usual.resource, limits)) limits.push_back(usual);
  }
}

}  // namespace ferry
