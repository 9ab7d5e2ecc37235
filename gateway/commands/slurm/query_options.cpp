#include "gateway/commands/slurm/query_options.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "gateway/commands/slurm/job_ids.h"
#include "gateway/syntax/slurm/job_id_words.h"
#include "gateway/syntax/suggestion.h"
#include "gateway/syntax/words.h"
#include "platform/host.h"
#include "schema/logic/host_list.h"

namespace ferry {

LongArguments withVariables(
    LongArguments arguments,
    std::initializer_list<std::pair<const char*, std::string_view>> variables) {
  for (const auto& [variable, option] : variables) {
    const char* value = std::getenv(variable);
    if (value != nullptr && *value != 0 && !arguments.has(option))
      arguments.options.push_back({std::string(option), value});
  }
  return arguments;
}

void refuseLongOptions(const LongArguments& arguments, std::string_view names) {
  while (!names.empty()) {
    const std::string_view name = syntax::takeUntil(names, ' ');
    if (arguments.has(name)) throw syntax::Unsupported(fmt::format("--{}", name));
  }
}

std::vector<std::string> listedWith(const LongArguments& arguments, std::string_view name) {
  std::vector<std::string> entries;
  for (const LongOption& option : arguments.options) {
    if (option.name != name) continue;
    // Only a job's name can hold blanks, and a bracket there opens no list.
    std::vector<std::string> listed;
    if (name != "name") listed = syntax::splitOutsideBrackets(option.value);
    for (std::string_view rest = option.value; name == "name" && !rest.empty();)
      listed.emplace_back(syntax::takeUntil(rest, ','));
    std::erase(listed, "");
    if (listed.empty()) throw syntax::Error(fmt::format("--{} names nothing", name));
    entries.insert(entries.end(), listed.begin(), listed.end());
  }
  return entries;
}

std::vector<std::string> nodesIn(std::string_view list) {
  const std::string joined = syntax::join(syntax::splitOutsideBrackets(list), ",");
  // Reading stops at a malformed part, and then misses a name that is added at the end.
  std::vector<std::string> names = expandHostList(joined + ",end");
  const auto hasBracket = [](const std::string& name) {
    return name.find_first_of("[]") != std::string::npos;
  };
  if (names.size() < 2 || names.back() != "end" || std::ranges::any_of(names, hasBracket))
    throw syntax::Error("Invalid hostlist: " + syntax::excerpt(list));
  names.pop_back();
  return names;
}

std::set<std::string> chosenNodes(const LongArguments& arguments, std::string_view name) {
  const std::vector<std::string> lists = listedWith(arguments, name);
  if (lists.empty()) return {};
  const std::vector<std::string> nodes = nodesIn(syntax::join(lists, ","));
  return {nodes.begin(), nodes.end()};
}

bool abbreviates(std::string_view typed, std::string_view word) {
  return typed.size() > 2 && word.starts_with(syntax::lowerCase(typed));
}

std::vector<std::string> chosenClusters(Session& session, const LongArguments& arguments) {
  std::vector<std::string> chosen = listedWith(arguments, "clusters");
  if (chosen.empty() || chosen == std::vector{session.config.cluster}) return chosen;
  std::vector<std::string> known;
  for (const ClusterStatus& cluster : session.client.clusters().clusters)
    known.push_back(cluster.name);
  if (std::ranges::count(chosen, "all") > 0) return known;
  for (const std::string& name : chosen) {
    if (std::ranges::count(known, name) > 0) continue;
    throw syntax::Mistyped(fmt::format("No cluster '{}' known", syntax::excerpt(name)),
                           syntax::closestName(name, known));
  }
  return chosen;
}

SlurmContext slurmContextFor(const Session& session, const LongArguments& arguments) {
  SlurmContext context{.now = wallNow(),
                       .cluster = session.config.cluster,
                       .enclosingJob = enclosingJob(session),
                       .timeFormat = session.config.setting("SLURM_TIME_FORMAT"),
                       .sizes = SlurmSizeStyle{.converts = !arguments.has("noconvert")}};
  if (arguments.has("units")) {
    const std::string unit = syntax::upperCase(arguments.value("units"));
    if (unit.find_first_of("KMGTP") != 0)
      throw syntax::Error("--units takes K, M, G, T or P, and not " + syntax::excerpt(unit));
    context.sizes.unit = unit.front();
  }
  return context;
}

SlurmSite describeSlurmSite(Session& session, const std::vector<std::string>& clusters) {
  Client& client = session.client;
  return {client.ask<QueueList>(
              Describe{.topic = Topic::Queues, .withoutShares = true, .withHostLists = true}),
          client.hosts(), client.clusters().flows, clusters};
}

std::string listingDateLine(WallTime now) { return strftimeLocal("%a %b %d %H:%M:%S %Y\n", now); }

}  // namespace ferry
