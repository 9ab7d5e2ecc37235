#include "gateway/policy/placement/demand.h"

#include <algorithm>
#include <functional>
#include <unordered_set>
#include <utility>

#include "gateway/policy/hosts/counted_resources.h"
#include "gateway/policy/hosts/group_choices.h"
#include "gateway/policy/hosts/host_match.h"
#include "schema/bounds.h"
#include "schema/logic/abilities.h"
#include "schema/logic/host_list.h"

namespace ferry {
namespace {

std::string filledIn(std::string_view word, const JobClass& jobClass) {
  std::string filled;
  while (!word.empty()) {
    const bool isPattern = word.starts_with("%P") || word.starts_with("%G");
    if (isPattern) {
      filled += word[1] == 'P' ? jobClass.project : jobClass.userGroup;
    } else {
      filled += word.front();
    }
    word.remove_prefix(isPattern ? 2 : 1);
  }
  return filled;
}

// Fills in BACKEND_OPTIONS. An option whose value is %G is left out if the job has no group.
std::vector<std::string> optionsFor(const BackendTraits& backend, const QueueConfig& queue,
                                    const JobClass& jobClass) {
  std::vector<std::string> options;
  for (const std::string& word : queue.backendOptions) {
    if (jobClass.userGroup.empty() && word == "%G" && !options.empty()) {
      options.pop_back();
    } else if (backend.joinsOptionValues && word.starts_with('%') && !options.empty()) {
      options.back() += (options.back().starts_with("--") ? "=" : "") + filledIn(word, jobClass);
    } else if (!jobClass.userGroup.empty() || !word.ends_with("=%G")) {
      options.push_back(filledIn(word, jobClass));
    }
  }
  return options;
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
  sortHosts(names);
  return compressHostList(names);
}

std::string hostsOutside(std::span<const HostClass> classes, const std::vector<std::string>& kept) {
  const std::unordered_set<std::string_view> keep(kept.begin(), kept.end());
  std::vector<std::string> others;
  for (const HostClass& alike : classes) {
    for (std::string& name : expandHostList(alike.names)) {
      if (!keep.contains(name)) others.push_back(std::move(name));
    }
  }
  return listOf(std::move(others));
}

// Leaves out every host but those of `allowed` that take at least `leastTasks`.
SelectionCache::Selection selectionOf(const Hosts& hosts, Layout allowed, std::uint32_t leastTasks,
                                      std::span<const HostClass> wholeCluster) {
  std::erase_if(allowed, [&](const HostRange& one) { return one.tasks < leastTasks; });
  const std::vector<std::string> names = namesOf(hosts.classes, allowed);
  return {hostsOutside(wholeCluster, names), names.size() == 1 ? names.front() : ""};
}

// Lays out a job that has to wait. It uses only hosts that are in service, if those are enough.
Layout layOutLater(const Hosts& hosts, const JobClass& jobClass) {
  std::vector<HostClass> inService(hosts.classes.begin(), hosts.classes.end());
  for (HostClass& alike : inService) {
    if (alike.state == HostState::Closed || alike.state == HostState::Unavailable) alike.slots = 0;
  }
  const Layout layout =
      layOut({inService, hosts.cluster, hosts.traits}, jobClass, HostCondition::Ever);
  return layout.empty() ? layOut(hosts, jobClass, HostCondition::Ever) : layout;
}

void restateTmpPerHost(Requirement& asked, const JobClass& jobClass, std::uint32_t tasks) {
  for (Usage& usage : asked.usage) {
    if (usage.resource != "tmp") continue;
    const auto mebibytes = (usageOn(jobClass, "tmp", tasks) + bounds::kMiB - 1) / bounds::kMiB;
    usage = {"tmp", static_cast<std::int64_t>(mebibytes) * kThousand, Per::Host};
  }
}

// For BackendTraits::needsHostLists. Such a back end is told which hosts to leave out and, if the
// job can start now and has a preference, which to take. What depends on the layout, such as the
// tasks of a stripe on each host, becomes a number. Returns false if no hosts fit the job.
bool chooseHosts(Demand& demand, const JobClass& jobClass, const Hosts& hosts,
                 std::span<const HostClass> wholeCluster, SelectionCache& selections) {
  if (!dependsOnLayout(jobClass)) return !layOut(hosts, jobClass, HostCondition::Ever).empty();
  const Requirement& wanted = jobClass.requirement;
  const Layout now = layOut(hosts, jobClass, HostCondition::Now);
  const Layout layout = now.empty() ? layOutLater(hosts, jobClass) : now;
  if (layout.empty()) return false;
  const HostRange most = std::ranges::max(layout, {}, &HostRange::tasks);
  Requirement& asked = demand.jobClass.requirement;
  // An exclusive job gets all of a host's memory, so the back end does not check how much that is.
  const bool checksSize = wanted.exclusive && !wanted.usage.empty();
  const bool isOpen = wanted.span.kind == SpanKind::Any;
  std::uint64_t hostCount = 0;
  for (const HostRange& range : layout) hostCount += range.count;
  if (isOpen) hostCount = (jobClass.tasks + most.tasks - 1) / most.tasks;
  const bool fixesTiles =
      restateCounted(demand.jobClass, hosts.classes[most.kind], most.tasks, hostCount);
  if ((checksSize || fixesTiles) && isOpen) asked.span = {SpanKind::Tile, most.tasks};
  restateTmpPerHost(asked, jobClass, most.tasks);
  const HostCondition moment = now.empty() ? HostCondition::Ever : HostCondition::Now;
  const auto select = [&] {
    return selectionOf(hosts, eligible(hosts, jobClass, layout, moment),
                       checksSize ? most.tasks : 0, wholeCluster);
  };
  const bool onlySelects =
      !checksSize && wanted.hosts.empty() && wanted.same.empty() && wanted.gpu->memoryBytes == 0;
  if (!onlySelects || !wanted.select.empty()) {
    const bool lasts =
        onlySelects && jobClass.reservation.empty() && !dependsOnLoad(*wanted.select);
    SelectionCache::Selection selection =
        lasts ? selections.find(demand.backendQueue, wanted.select, select) : select();
    demand.excludedHosts = std::move(selection.excludedHosts);
    demand.chosenHosts = std::move(selection.onlyHost);
  }
  const bool striped = wanted.span.kind == SpanKind::Stripe && !isOnOneHost(jobClass);
  if (striped) asked.span.tasks = most.tasks;
  const bool prefers =
      !wanted.order.empty() || std::ranges::any_of(wanted.hosts, &HostChoice::preference);
  if (!now.empty() && (striped || prefers))
    demand.chosenHosts = listOf(namesOf(hosts.classes, now));
  return true;
}

// For BackendTraits::confinesToReservedMemory. The limit is reserved on each host, since any one
// may come to hold all of it. A limit above what the hosts have is no reason to refuse the job, so
// it then reserves the most that still fits.
void reserveMemoryLimit(JobClass& jobClass, const Hosts& hosts) {
  std::vector<Usage>& usage = jobClass.requirement.usage;
  const std::uint64_t limit = (jobClass.limits.memoryBytes + bounds::kMiB - 1) / bounds::kMiB;
  if (limit == 0 || jobClass.requirement.exclusive || usageOn(jobClass, "mem", jobClass.tasks) > 0)
    return;
  std::erase_if(usage, [](const Usage& one) { return one.resource == "mem"; });
  const auto reserving = [&](std::uint64_t mebibytes) {
    JobClass more = jobClass;
    more.requirement.usage.push_back(
        {"mem", static_cast<std::int64_t>(mebibytes) * kThousand, Per::Host});
    return more;
  };
  const auto isTooMuch = [&](std::uint64_t size) {
    return layOut(hosts, reserving(size), HostCondition::Ever).empty();
  };
  std::vector<std::uint64_t> sizes{limit};
  if (isTooMuch(limit)) {
    for (const HostClass& alike : hosts.classes)
      sizes.push_back(std::min(limit, alike.memoryBytes / bounds::kMiB));
    std::ranges::sort(sizes, std::greater());
    std::erase(sizes, 0);
  }
  const auto most = std::ranges::partition_point(sizes, isTooMuch);
  if (most != sizes.end()) jobClass = reserving(*most);
}

template <class Amount>
void fillIn(Amount& limit, Amount usual, Amount ceiling) {
  if (limit == Amount{}) limit = usual == Amount{} ? ceiling : usual;
}

}  // namespace

void SelectionCache::follow(std::uint64_t sizes) {
  if (std::exchange(sizes_, sizes) != sizes) known_.clear();
}

const SelectionCache::Selection& SelectionCache::find(const std::string& backendQueue,
                                                      const std::vector<SelectStep>& steps,
                                                      const std::function<Selection()>& select) {
  // An answer can name every host.
  constexpr std::size_t kMostSelections = 128;
  if (const auto known = known_.find({backendQueue, steps}); known != known_.end())
    return known->second;
  if (known_.size() == kMostSelections) known_.clear();
  return known_[{backendQueue, steps}] = select();
}

bool dependsOnLayout(const JobClass& jobClass) {
  const Requirement& wanted = jobClass.requirement;
  return needsHostDetails(jobClass) || !wanted.order.empty() || wanted.exclusive ||
         wanted.span.kind == SpanKind::Stripe;
}

JobClass receivedJobClass(const Config& config, const JobSpec& spec, const std::string& account,
                          const std::string& queue) {
  JobClass jobClass = *spec.jobClass;
  jobClass.user = account;
  jobClass.queue = queue;
  jobClass.clusters = {};
  jobClass.folders = {};
  jobClass.safeUnchecked = {};
  jobClass.copiesInPlace = jobClass.inWorkspace = jobClass.portable = false;
  // An origin's priorities order its own backlog, and no other.
  jobClass.priority = 0;
  jobClass.aps = {};
  RunLimits& limits = jobClass.limits;
  limits.runTime = spec.runLimit;
  if (const QueueConfig* receiving = config.findQueue(queue)) {
    const ResourceRules& rules = receiving->resources;
    if (rules.container.isSet() && runtimesAmong(*jobClass.needs).empty())
      jobClass.needs.edit().emplace_back(namesOf(rules.container.runtime).ability);
    fillIn(limits.runTime, rules.defaults.runTime, rules.ceilings.runTime);
    fillIn(limits.cpuTime, rules.defaults.cpuTime, rules.ceilings.cpuTime);
    if (limits.memoryBytes == 0) limits.memoryRule = rules.defaults.memoryRule;
    fillIn(limits.memoryBytes, rules.defaults.memoryBytes, rules.ceilings.memoryBytes);
  }
  return jobClass;
}

std::optional<Demand> demandFor(const Config& config, const JobClass& jobClass, const Hosts& hosts,
                                std::span<const HostClass> wholeCluster,
                                SelectionCache& selections) {
  Demand demand{.jobClass = jobClass};
  demand.jobClass.maxTasks = 0;
  keepChoicesIn(demand.jobClass.requirement.hosts.edit(), config.cluster);
  if (auto& choices = demand.jobClass.requirement.hosts;
      !choices.empty() && !config.adapter.needsHostLists) {
    choices = withoutHostGroups(*choices, hosts.classes);
    if (choices.empty()) return std::nullopt;
  }
  if (const QueueConfig* queue = config.findQueue(jobClass.queue)) {
    demand.backendQueue = queue->backendQueue;
    demand.options = optionsFor(config.adapter, *queue, jobClass);
  }
  const BackendTraits& backend = config.adapter;
  JobClass needed = jobClass;
  if (backend.confinesToReservedMemory) reserveMemoryLimit(needed, hosts);
  demand.jobClass.requirement.usage = needed.requirement.usage;
  if (backend.needsHostLists && !isPlain(needed) &&
      !chooseHosts(demand, needed, hosts, wholeCluster, selections))
    return std::nullopt;
  return demand;
}

}  // namespace ferry
