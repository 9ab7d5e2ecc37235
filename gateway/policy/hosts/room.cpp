#include "gateway/policy/hosts/room.h"

#include "gateway/policy/hosts/rounding.h"
#include "schema/logic/abilities.h"
#include "schema/logic/digest.h"

namespace ferry {

Hosts Room::everFor(const JobClass& jobClass) const {
  return exactPool == nullptr || usesNames(jobClass.requirement) ? hosts : exactPool->builds();
}

Hosts Room::freeFor(const JobClass& jobClass) const {
  if (exactPool == nullptr) return hosts;
  return (needsHostDetails(jobClass) ? exactPool : quickPool)->left();
}

std::uint64_t Room::sizes() const {
  Digest digest;
  digest.add(exactPool == nullptr ? digestOfSizes(hosts.classes) : exactPool->sizes(), hostsKnown,
             slots, allowsExclusive, problem.empty(), ceilings.runTime.count(),
             ceilings.cpuTime.count(), ceilings.memoryBytes);
  for (const std::string& one : abilities) digest.add(one);
  return digest.value();
}

Room roomOf(const Hosts& hosts) {
  const HostTotals totals = totalsOf(hosts.classes);
  return {.hosts = hosts, .slots = totals.slots, .freeSlots = totals.freeSlots};
}

Room roomOf(const HostPool& exact, const HostPool& quick) {
  return {.hosts = exact.described(),
          .exactPool = &exact,
          .quickPool = &quick,
          .slots = exact.describedTotals().slots,
          .freeSlots = quick.freeSlotsLeft()};
}

HostTraits hostTraitsOf(std::span<const std::string> abilities) {
  const auto has = [&](std::string_view one) {
    return std::ranges::find(abilities, one) != abilities.end();
  };
  return {.partlyKnown = has("select[*]"),
          .wholeTiles = has(ability::kWholeTiles),
          .chosenGpus = has(ability::kChosenGpus)};
}

}  // namespace ferry
