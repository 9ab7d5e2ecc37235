#include "gateway/policy/demand.h"

#include <algorithm>
#include <set>

#include "schema/abilities.h"
#include "schema/host_list.h"

namespace ferry {
namespace {

std::string filledIn(std::string_view word, const Terms& terms) {
  std::string filled;
  while (!word.empty()) {
    const bool isPattern = word.starts_with("%P") || word.starts_with("%G");
    if (isPattern) {
      filled += word[1] == 'P' ? terms.project : terms.userGroup;
    } else {
      filled += word.front();
    }
    word.remove_prefix(isPattern ? 2 : 1);
  }
  return filled;
}

void keepChoicesIn(std::vector<HostChoice>& choices, std::string_view cluster) {
  std::erase_if(choices, [&](const HostChoice& choice) {
    return !choice.cluster.empty() && choice.cluster != cluster;
  });
  for (HostChoice& choice : choices) choice.cluster.clear();
  if (std::ranges::all_of(choices, [](const HostChoice& choice) { return choice.host.empty(); }))
    choices.clear();
}

std::string listOf(std::vector<std::string> names) {
  std::ranges::sort(names, isEarlierHost);
  return compressHostList(names);
}

std::string hostsOutside(const Hosts& hosts, const Layout& inside) {
  const std::vector<std::string> kept = namesOf(hosts.classes, inside);
  const std::set<std::string_view> keep(kept.begin(), kept.end());
  std::vector<std::string> others;
  for (const HostClass& alike : hosts.classes) {
    for (std::string& name : expandHostList(alike.names)) {
      if (!keep.contains(name)) others.push_back(std::move(name));
    }
  }
  return listOf(std::move(others));
}

// Slurm knows neither `select` nor `same` nor preferences, and stripes only over a given number of
// nodes. So it is told which nodes to leave out and, where the job can start now, which to take.
void narrowForSlurm(Demand& demand, const Terms& terms, const Hosts& hosts) {
  const Requirement& wanted = terms.requirement;
  const Layout now = layOut(hosts, terms, Moment::Now);
  const Layout layout = now.empty() ? layOut(hosts, terms, Moment::Ever) : now;
  if (layout.empty()) return;
  Layout allowed = eligible(hosts, terms, layout);
  // An exclusive job gets all of a node's memory, so Slurm does not check how much that is.
  if (wanted.exclusive) std::erase_if(allowed, [](const Stretch& one) { return one.tasks == 0; });
  const auto [fewest, most] = std::ranges::minmax(layout, {}, &Stretch::tasks);
  Span& span = demand.terms.requirement.span;
  if (wanted.exclusive && !wanted.usage.empty()) {
    std::erase_if(allowed, [least = most.tasks](const Stretch& one) { return one.tasks < least; });
    if (span.kind == SpanKind::Any) span = {SpanKind::Tile, most.tasks};
  }
  demand.excludedHosts = hostsOutside(hosts, allowed);

  const bool striped = span.kind == SpanKind::Stripe && !isOnOneHost(terms);
  if (striped) span.tasks = most.tasks;
  const bool prefers =
      !wanted.order.empty() || std::ranges::any_of(wanted.hosts, &HostChoice::preference);
  const bool chooses = striped ? most.tasks - fewest.tasks <= 1 : prefers && !wanted.exclusive;
  if (chooses && !now.empty()) demand.chosenHosts = listOf(namesOf(hosts.classes, now));
}

template <class Amount>
void fillIn(Amount& limit, Amount usual, Amount ceiling) {
  if (limit == Amount{}) limit = usual == Amount{} ? ceiling : usual;
}

}  // namespace

Terms receivedTerms(const Config& config, const JobSpec& spec, const std::string& account,
                    const std::string& queue) {
  Terms terms = *spec.terms;
  terms.user = account;
  terms.queue = queue;
  terms.clusters.clear();
  RunLimits& limits = terms.limits;
  limits.runTime = spec.runLimit;
  if (const QueueConfig* receiving = config.findQueue(queue)) {
    const ResourceRules& rules = receiving->resources;
    fillIn(limits.runTime, rules.defaults.runTime, rules.ceilings.runTime);
    fillIn(limits.cpuTime, rules.defaults.cpuTime, rules.ceilings.cpuTime);
    if (limits.memoryBytes == 0) limits.memoryRule = rules.defaults.memoryRule;
    fillIn(limits.memoryBytes, rules.defaults.memoryBytes, rules.ceilings.memoryBytes);
  }
  return terms;
}

Demand demandFor(const Config& config, const Terms& terms, const Hosts& hosts) {
  Demand demand{.terms = terms};
  demand.terms.maxTasks = 0;
  keepChoicesIn(demand.terms.requirement.hosts, config.cluster);
  if (const QueueConfig* queue = config.findQueue(terms.queue)) {
    demand.backendQueue = queue->backendQueue;
    for (const std::string& word : queue->backendOptions)
      demand.options.push_back(filledIn(word, terms));
  }
  if (config.adapter == AdapterKind::Slurm && !isPlain(terms)) narrowForSlurm(demand, terms, hosts);
  return demand;
}

}  // namespace ferry
