#include "gateway/syntax/resources/requirement_lists.h"

#include <fmt/core.h>

#include <algorithm>

#include "gateway/syntax/resources/resource_options.h"
#include "gateway/syntax/resources/resource_words.h"
#include "gateway/syntax/words.h"

namespace ferry::syntax {
namespace {

void addOrderKey(const ListEntry& entry, std::vector<OrderKey>& order) {
  if (entry.value || entry.method) throw Error("order takes names, as in order[mem:-slots]");
  const std::string resource = resourceNamed(entry.name);
  if (std::ranges::find(order, resource, &OrderKey::resource) != order.end()) return;
  order.push_back({resource, entry.reversed});
  checkBound("order", order.size(), bounds::kListEntries, "entries");
}

void addSame(const ListEntry& entry, std::vector<std::string>& same) {
  if (entry.value || entry.method) throw Error("same takes names, as in same[type:model]");
  const std::string resource = resourceNamed(entry.name);
  if (std::ranges::find(same, resource) == same.end()) same.push_back(resource);
  checkBound("same", same.size(), bounds::kListEntries, "entries");
}

std::uint32_t tasksOf(std::string_view key, std::string_view value) {
  const std::uint64_t tasks = parseNumber(value, bounds::kTasks).value_or(0);
  if (tasks == 0) {
    throw Error(fmt::format("{} takes a number of tasks from 1 to {}", key, bounds::kTasks));
  }
  return static_cast<std::uint32_t>(tasks);
}

Span spanOf(const ListEntry& entry) {
  const std::string key = lowerCase(entry.name);
  const std::string_view value = entry.value.value_or("");
  if (entry.method) throw Error("span takes no method");
  if (key == "hosts") {
    if (value != "1" && value != "-1") throw Error("hosts takes 1, or -1 for any number");
    return {value == "1" ? SpanKind::OneHost : SpanKind::Any};
  }
  if (key == "ptile") {
    const bool allSlots = value == "!" || value == "'!'" || value == "\"!\"";
    return {SpanKind::Tile, allSlots ? 0 : tasksOf(key, value)};
  }
  if (key == "block") return {SpanKind::Block, tasksOf(key, value)};
  if (key == "stripe") return {SpanKind::Stripe, entry.value ? tasksOf(key, value) : 0};
  if (key == "gtile") throw Unsupported("span[gtile]");
  throw Error("span takes hosts, ptile, block or stripe");
}

void setSpan(const ListEntry& entry, std::optional<Span>& span) {
  if (!span) {
    span = spanOf(entry);
  } else if (span->kind == SpanKind::Tile && !entry.value) {
    throw Unsupported("A ptile for each type or model of host");
  } else {
    throw Error("span takes only one of hosts, ptile, block and stripe");
  }
}

void checkTiming(const std::string& key, const ListEntry& entry) {
  std::string_view value = *entry.value;
  if (key == "duration" && value.find_last_of("smhSMH") + 1 == value.size() && !value.empty()) {
    value.remove_suffix(1);
  }
  if (!parseDecimal(value) || entry.method) {
    throw Error(key == "decay" ? "decay takes 0 or 1" : "duration takes a time, such as 20 or 1h");
  }
}

Per methodOf(const std::string& resource, const ListEntry& entry) {
  const ResourceKind kind = kindOf(resource);
  const bool consumable = kind == ResourceKind::Consumable || kind == ResourceKind::OfSite;
  if (!consumable && (entry.method || kind != ResourceKind::Load)) {
    throw Error(fmt::format("{} is not a consumable resource, so it {}", resource,
                            entry.method ? "takes no /job, /host or /task" : "cannot be reserved"));
  }
  const Per per = parseMethod(entry.method.value_or(""));
  if (entry.method && per == Per::Unset) throw Error("A method is /job, /host or /task");
  return per;
}

void setGpus(const std::string& resource, const ListEntry& entry, StatedGpu& gpu) {
  if (gpu.asked) throw Error("GPUs are reserved twice");
  gpu.asked = true;
  setGpuCount(*entry.value, entry.method, gpu);
  if (resource != kGpuResource) gpu.exclusiveProcess = resource == "ngpus_excl_p";
}

void addUsage(const ListEntry& entry, const Dialect& dialect, StatedRequirement& requirement) {
  const std::string resource = resourceNamed(entry.name);
  if (!entry.value) throw Error("rusage takes amounts, as in rusage[mem=4GB]");
  if (entry.value->starts_with('(')) throw Unsupported("A reservation in phases");
  if (const std::string key = lowerCase(resource); key == "duration" || key == "decay") {
    checkTiming(key, entry);
    requirement.timed = true;
    return;
  }
  const Per per = methodOf(resource, entry);
  if (kindOf(resource) == ResourceKind::Consumable && resource.starts_with("ngpus_")) {
    setGpus(resource, entry, requirement.gpu);
    return;
  }
  std::vector<StatedUsage>& usage = requirement.usage;
  if (std::ranges::find(usage, resource, &StatedUsage::resource) != usage.end()) {
    throw Error(resource + " is reserved twice");
  }
  parseAmount(resource, *entry.value, dialect);  // Refuses a bad amount while its place is known.
  usage.push_back({resource, *parseFigure(*entry.value), per});
  checkBound("rusage", usage.size(), bounds::kListEntries, "entries");
}

}  // namespace

void addListEntry(std::string_view section, const ListEntry& entry, const Dialect& dialect,
                  StatedRequirement& requirement) {
  if (section == "order") {
    addOrderKey(entry, requirement.order);
  } else if (entry.reversed) {
    throw Error("Only order takes a '-' before a name");
  } else if (section == "same") {
    addSame(entry, requirement.same);
  } else if (section == "span") {
    setSpan(entry, requirement.span);
  } else {
    addUsage(entry, dialect, requirement);
  }
}

}  // namespace ferry::syntax
