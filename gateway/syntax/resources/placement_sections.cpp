#include "gateway/syntax/resources/placement_sections.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <string>

#include "gateway/syntax/resources/resource_words.h"
#include "gateway/syntax/words.h"
#include "schema/bounds.h"

namespace ferry::syntax {
namespace {

using Keywords = std::initializer_list<std::string_view>;

bool isKeyword(std::string_view word, Keywords keywords) {
  return std::ranges::find(keywords, word) != keywords.end();
}

// Neither section gives a meaning to blanks or to case.
std::string squeezed(std::string_view text) {
  checkBound("The section", text.size(), bounds::kNameBytes);
  std::string rest = lowerCase(text);
  std::erase_if(rest, [](char c) { return kBlanks.find(c) != kNowhere; });
  return rest;
}

// A slot stands for a core or a thread. How many slots the larger units have depends on the host.
bool isOneSlot(std::string_view unit) {
  if (!isKeyword(unit, {"thread", "core", "socket", "numa"}))
    throw Error("The units are thread, core, socket and numa");
  return unit == "thread" || unit == "core";
}

std::uint64_t unitCountOf(std::string_view text) {
  const std::uint64_t count = parseNumber(text, kMostSlotsPerTask).value_or(0);
  if (count == 0) throw Error(fmt::format("A count is from 1 to {}", kMostSlotsPerTask));
  return count;
}

void noteAffinityHint(std::string_view part, StatedRequirement& requirement) {
  requirement.hints.push_back(fmt::format("affinity[{}]", part));
}

// Reads `same=level` and `exclusive=(level[,scope])`, with commas between them.
void readUnitConditions(std::string_view text, StatedRequirement& requirement) {
  while (!text.empty()) {
    const std::string_view key = takeUntil(text, '=');
    if (key == "same") {
      const std::string_view level = takeUntil(text, ',');
      if (!isOneSlot(level)) noteAffinityHint(fmt::format("same={}", level), requirement);
    } else if (key == "exclusive" && text.starts_with('(') && text.find(')') != kNowhere) {
      std::string_view scope = takeUntil(text, ')').substr(1);
      const std::string_view level = takeUntil(scope, ',');
      if (!isOneSlot(level)) throw Unsupported(fmt::format("affinity[exclusive=({})]", level));
      if (text.starts_with(',')) text.remove_prefix(1);
    } else {
      throw Error("A unit takes a count, same=level and exclusive=(level)");
    }
  }
}

// Reads `unit[(count[,conditions])][*times]`.
void readUnits(std::string_view text, StatedRequirement& requirement) {
  const std::size_t star = text.find('*');
  std::uint64_t cpus = star == kNowhere ? 1 : unitCountOf(text.substr(star + 1));
  text = text.substr(0, star);
  const bool hasCount = text.find('(') != kNowhere;
  const std::string_view unit = takeUntil(text, '(');
  if (!isOneSlot(unit)) throw Unsupported(fmt::format("affinity[{}]", unit));
  if (hasCount) {
    if (!text.ends_with(')')) throw Error("Expected \")\"");
    text.remove_suffix(1);
    cpus *= unitCountOf(takeUntil(text, ','));
    readUnitConditions(text, requirement);
  }
  checkBound("A task", cpus, kMostSlotsPerTask, "slots");
  requirement.boundCpus = static_cast<std::uint32_t>(cpus);
}

}  // namespace

void readAffinity(std::string_view text, StatedRequirement& requirement) {
  const std::string whole = squeezed(text);
  for (std::string_view rest = whole; !rest.empty();) {
    const std::string_view part = takeUntil(rest, ':');
    std::string_view value = part;
    const std::string_view key = takeUntil(value, '=');
    if (key == "cpubind") {
      if (!isOneSlot(value)) noteAffinityHint(part, requirement);
    } else if (key == "membind" || key == "distribute") {
      if (!isKeyword(takeUntil(value, '('), {"localonly", "localprefer", "pack", "balance", "any"}))
        throw Error("membind takes localonly or localprefer, and distribute pack, balance or any");
      noteAffinityHint(part, requirement);
    } else if (!part.empty()) {
      if (requirement.boundCpus) throw Error("affinity takes one unit, as in affinity[core(4)]");
      readUnits(part, requirement);
    }
  }
  if (!whole.empty() && !requirement.boundCpus) requirement.boundCpus = 1;
}

// Compute units only say which hosts are near each other in the network, but `excl` would keep
// other jobs off hosts that the job does not use.
void readComputeUnits(std::string_view text, StatedRequirement& requirement) {
  const std::string whole = squeezed(text);
  for (std::string_view rest = whole; !rest.empty();) {
    std::string_view value = takeUntil(rest, ':');
    const std::string_view key = takeUntil(value, '=');
    if (key == "excl") throw Unsupported("cu[excl]");
    if (!isKeyword(key, {"", "type", "pref", "maxcus", "usablecuslots", "balance"}))
      throw Error("cu takes type, pref, maxcus, usablecuslots and balance");
  }
  if (!whole.empty()) requirement.hints.push_back(fmt::format("cu[{}]", whole));
}

}  // namespace ferry::syntax
