#include "gateway/commands/site/host_fields.h"

#include <fmt/core.h>

#include <array>
#include <optional>
#include <string>

#include "gateway/syntax/words.h"
#include "schema/bounds.h"
#include "schema/logic/amounts.h"

namespace ferry {
namespace host_fields {
namespace {

using Host = const ListedHost&;

std::string name(Host host) { return shownName(host); }
std::string zero(Host /*host*/) { return "0"; }

// Ferry does not scale limits by a host's speed, so every host has the same CPU factor.
template <int kDecimals>
std::string cpuFactor(Host /*host*/) {
  return fmt::format("{:.{}f}", 1.0, kDecimals);
}

std::string status(Host host) {
  const HostState state = stateOf(host);
  if (state == HostState::Unavailable) return "unavail";
  if (state == HostState::Closed) return "closed_Adm";
  return state == HostState::Open && host.figures->freeSlots == 0 ? "closed_Full" : "ok";
}

template <auto Member>
std::string count(Host host) {
  return std::to_string(host.figures->*Member);
}

template <auto Member>
std::string text(Host host) {
  return host.figures->*Member;
}

template <auto Member>
ShownSize sizeIfKnown(Host host) {
  const std::uint64_t bytes = host.figures->*Member;
  return {bytes == 0 ? std::nullopt : std::optional(bytes)};
}

// A host that is closed or unreachable reports nothing free whatever runs there, so its use is
// unknown.
template <auto All, auto Free>
std::optional<std::uint64_t> inUse(Host host) {
  if (stateOf(host) == HostState::Asleep) return 0;
  if (stateOf(host) != HostState::Open) return std::nullopt;
  return amountLeft(host.figures->*All, host.figures->*Free);
}

template <auto All, auto Free>
std::string used(Host host) {
  const std::optional<std::uint64_t> amount = inUse<All, Free>(host);
  return amount ? std::to_string(*amount) : "";
}

ShownSize reservedMemory(Host host) {
  return {inUse<&HostClass::memoryBytes, &HostClass::freeMemoryBytes>(host)};
}

ShownSize availableMemory(Host host) {
  const std::optional<std::uint64_t> reserved = reservedMemory(host).bytes;
  return reserved ? ShownSize{host.figures->memoryBytes - *reserved} : ShownSize();
}

std::string availableGpus(Host host) {
  const auto taken = inUse<&HostClass::gpus, &HostClass::freeGpus>(host);
  return taken ? std::to_string(host.figures->gpus - *taken) : "";
}

constexpr auto kUsedSlots = &used<&HostClass::slots, &HostClass::freeSlots>;

constexpr auto kUseFields = std::to_array<Field<ListedHost>>({
    {"HOST_NAME HNAME", 20, name},
    {"STATUS STAT", 15, status},
    {"CPUF", 10, &cpuFactor<2>},
    {"JL_U JLU JL/U", 8},
    {"MAX", 8, &count<&HostClass::slots>},
    {"NJOBS", 8, kUsedSlots},
    {"RUN", 8, kUsedSlots},
    {"SSUSP", 8, zero},
    {"USUSP", 8, zero},
    {"RSV", 8, zero},
    {"DISPATCH_WINDOW DISPWIN", 50},
    {"SLOTS", 8, &count<&HostClass::freeSlots>},
    {"SLOTS_ALLOC", 11, kUsedSlots},
    {"NGPUS NG", 8, &count<&HostClass::gpus>},
    {"NGPUS_ALLOC NGU", 8, &used<&HostClass::gpus, &HostClass::freeGpus>},
    {"NGPUS_EXCL_ALLOC NGEU", 8},
    {"NGPUS_SHARED_ALLOC NGSU", 8},
    {"NGPUS_SHARED_JEXCL_ALLOC NGSJEU", 8},
    {"NGPUS_EXCL_AVAIL NGFE", 8, availableGpus},
    {"NGPUS_SHARED_AVAIL NGFS", 8, availableGpus},
    {"ATTRIBUTE ATTR", 50},
    {"COMMENTS", 128},
    {"MIG_ALLOC", 5},
    {"TOTAL_MEM", 15, &sizeIfKnown<&HostClass::memoryBytes>},
    {"RESERVED_MEM", 15, reservedMemory},
    {"AVAILABLE_MEM", 15, availableMemory},
});

constexpr auto kSizeFields = std::to_array<Field<ListedHost>>({
    {"HOST_NAME HNAME", 20, name},
    {"type", 10, &text<&HostClass::type>},
    {"model", 10, &text<&HostClass::model>},
    {"cpuf", 10, &cpuFactor<1>},
    {"ncpus", 8, &count<&HostClass::slots>},
    {"maxmem", 10, &sizeIfKnown<&HostClass::memoryBytes>},
    {"maxswp", 10, &sizeIfKnown<&HostClass::swapBytes>},
    {"server", 10, [](Host /*host*/) { return std::string("Yes"); }},
    {"RESOURCES RES", 20,
     [](Host host) { return '(' + syntax::join(host.figures->features, " ") + ')'; }},
    {"ndisks", 8},
    {"maxtmp", 10, &sizeIfKnown<&HostClass::tmpBytes>},
    {"rexpri", 10, zero},
    {"nprocs", 8},
    {"ncores", 8},
    {"nthreads", 8},
    {"RUN_WINDOWS RUNWIN", 20},
});

bool isUp(Host host) {
  return stateOf(host) == HostState::Open || stateOf(host) == HostState::Closed;
}

template <auto Member>
std::optional<std::uint64_t> measured(Host host) {
  return host.load != nullptr && isUp(host) ? host.load->*Member : std::nullopt;
}

template <auto Member>
std::string withTenths(Host host) {
  const std::optional<std::uint64_t> figure = measured<Member>(host);
  return figure ? fmt::format("{:.1f}", static_cast<double>(*figure) / kThousand) : "";
}

template <auto Member, std::uint64_t kUnit = 1>
std::string whole(Host host) {
  const std::optional<std::uint64_t> figure = measured<Member>(host);
  return figure ? std::to_string((*figure + kUnit / 2) / kUnit) : "";
}

std::string utilisation(Host host) {
  const std::string percent = whole<&HostLoad::utilisation, kThousand / 100>(host);
  return percent.empty() ? "" : percent + '%';
}

template <auto Member>
ShownSize freeSpace(Host host) {
  return {measured<Member>(host)};
}

constexpr auto kLoadFields = std::to_array<Field<ListedHost>>({
    {"HOST_NAME HNAME", 20, name},
    {"status STAT", 15, [](Host host) { return std::string(isUp(host) ? "ok" : "unavail"); }},
    {"r15s", 6, &withTenths<&HostLoad::shortRunQueue>},
    {"r1m", 6, &withTenths<&HostLoad::runQueue>},
    {"r15m", 6, &withTenths<&HostLoad::longRunQueue>},
    {"ut", 6, utilisation},
    {"pg", 6, &withTenths<&HostLoad::pagingRate>},
    {"io", 6, &whole<&HostLoad::diskBytesPerSecond, bounds::kKiB>},
    {"ls", 6, &whole<&HostLoad::logins>},
    {"it", 6, &whole<&HostLoad::idleMinutes>},
    {"tmp", 10, &freeSpace<&HostLoad::freeTmpBytes>},
    {"swp swap", 10, &freeSpace<&HostLoad::freeSwapBytes>},
    {"mem", 10, &freeSpace<&HostLoad::freeMemoryBytes>},
});

}  // namespace
}  // namespace host_fields

const FieldTable<ListedHost>& hostUseFields() {
  static constexpr FieldTable<ListedHost> kTable{"bhosts", "HOSTS", host_fields::kUseFields};
  return kTable;
}

const FieldTable<ListedHost>& hostSizeFields() {
  static constexpr FieldTable<ListedHost> kTable{"lshosts", "HOSTS", host_fields::kSizeFields};
  return kTable;
}

const FieldTable<ListedHost>& hostLoadFields() {
  static constexpr FieldTable<ListedHost> kTable{"lsload", "HOSTS", host_fields::kLoadFields};
  return kTable;
}

}  // namespace ferry
