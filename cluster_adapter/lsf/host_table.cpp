#include "cluster_adapter/lsf/host_table.h"

#include <charconv>
#include <utility>

#include "cluster_adapter/queueing/host_classes.h"
#include "cluster_adapter/text.h"
#include "platform/text.h"
#include "schema/bounds.h"

namespace ferry::lsf {
namespace {

using Row = std::vector<std::string_view>;

// The rows after the heading, which has `column` among its words.
std::optional<std::vector<Row>> tableOf(std::string_view text, std::string_view column) {
  std::optional<std::vector<Row>> rows;
  for (const std::string_view line : linesOf(text)) {
    if (rows) rows->push_back(partsOf(line, " \t()"));
    if (!rows && line.starts_with("HOST_NAME") && mentions(line, {column})) rows.emplace();
  }
  return rows;
}

// `15.3G` or `64000M`; 0 for `-`.
std::uint64_t bytesOf(std::string_view word) {
  constexpr std::string_view kLetters = "KMGTPE";
  constexpr double kMost = 0x1p62;
  double size = 0;
  const char* unit = std::from_chars(word.begin(), word.end(), size).ptr;
  const std::size_t power = unit == word.end() ? 1 : kLetters.find(*unit);
  if (power == std::string_view::npos || !(size > 0)) return 0;
  const auto unitBytes = static_cast<double>(bounds::kKiB << (10 * power));
  return static_cast<std::uint64_t>(std::min(size * unitBytes, kMost));
}

// A host that is closed only by its jobs or their load opens again when they end.
HostState stateOf(std::string_view status) {
  if (isOneOf(status, {"ok", "closed_Full", "closed_Excl", "closed_Busy", "closed_cu_excl"}))
    return HostState::Open;
  if (mentions(status, {"Power"})) return HostState::Asleep;
  const bool closed = status.starts_with("closed") && status != "closed_LIM";
  return closed ? HostState::Closed : HostState::Unavailable;
}

}  // namespace

bool HostTable::readFacts(std::string_view text) {
  enum Column { Name, Type, Model, Factor, Processors, Memory, Swap, Server, Resources };
  const auto rows = tableOf(text, "maxmem");
  if (!rows) return false;
  auto before = std::exchange(facts_, {});
  for (const Row& row : *rows) {
    if (row.size() < Resources) continue;
    const std::string name(row[Name]);
    HostClass& host = facts_[name] = std::move(before[name]);
    host.features.assign(row.begin() + Resources, row.end());
    std::erase(host.features, "-");
    // A leading `!` marks a resource whose host takes only the jobs that ask for it.
    for (std::string& feature : host.features) feature.erase(0, feature.starts_with('!') ? 1 : 0);
    if (bytesOf(row[Memory]) == 0 && host.memoryBytes > 0) continue;
    host.type = row[Type];
    host.model = row[Model];
    host.slots = wholeNumber<std::uint32_t>(row[Processors]).value_or(0);
    host.memoryBytes = bytesOf(row[Memory]);
    host.swapBytes = bytesOf(row[Swap]);
  }
  return true;
}

// Only the row of a host's first GPU has the host's name.
void HostTable::readGpus(std::string_view text) {
  enum Column { Id, Model, MemoryUsed, MemoryReserved, Jobs, Running, Suspended, Reserved, Count };
  auto rows = tableOf(text, "MUSED");
  if (!rows) return;
  for (auto& [name, host] : facts_) host.freeGpus = 0;
  HostClass* host = nullptr;
  for (Row& row : *rows) {
    if (row.size() == Count + 1) {
      host = &facts_[std::string(row.front())];
      row.erase(row.begin());
      host->gpus = 0;
      host->gpuModel = row[Model];
    }
    if (host == nullptr || row.size() != Count) continue;
    ++host->gpus;
    if (wholeNumber<std::uint32_t>(row[Jobs]) == 0) ++host->freeGpus;
    if (host->gpuModel != row[Model]) host->gpuModel.clear();
  }
}

std::optional<std::vector<HostClass>> HostTable::classes(std::string_view text) const {
  enum Column { Name, Status, SlotsPerUser, Slots, SlotsInUse, Count };
  const auto rows = tableOf(text, "STATUS");
  if (!rows) return std::nullopt;
  std::vector<HostClass> hosts;
  for (const Row& row : *rows) {
    if (row.size() < Count) continue;
    const auto known = facts_.find(row[Name]);
    HostClass host = known == facts_.end() ? HostClass() : known->second;
    host.names = row[Name];
    host.state = stateOf(row[Status]);
    host.slots = wholeNumber<std::uint32_t>(row[Slots]).value_or(host.slots);
    const std::uint32_t used = wholeNumber<std::uint32_t>(row[SlotsInUse]).value_or(0);
    host.freeSlots = row[Status] == "ok" ? host.slots - std::min(used, host.slots) : 0;
    // No command that every LSF has shows reserved memory, so all of it counts as free.
    host.freeMemoryBytes = host.memoryBytes;
    if (host.slots > 0) hosts.push_back(std::move(host));
  }
  return classesOf(std::move(hosts));
}

}  // namespace ferry::lsf
