#include "gateway/policy/hosts/fit.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>
#include <unordered_map>

#include "gateway/policy/hosts/counted_resources.h"
#include "gateway/policy/hosts/spread.h"
#include "schema/logic/abilities.h"
#include "schema/logic/amounts.h"
#include "schema/logic/gpu_models.h"
#include "schema/logic/host_list.h"
#include "schema/logic/requirement_text.h"

namespace ferry {
namespace {

// Hosts that could run some of a job's tasks. `range.tasks` is the most that each could run.
struct Eligible {
  HostRange range;
  std::string name;  // Only if the job tells hosts apart by name, and then there is one host.
  // -m marks the host with `!`, so it may be the job's first host.
  bool leads = false;
};

// A job's `rusage` of one resource.
class UsageRate {
 public:
  UsageRate(const JobClass& jobClass, std::string_view resource) {
    const std::vector<Usage>& all = jobClass.requirement.usage;
    const auto usage = std::ranges::find(all, resource, &Usage::resource);
    if (usage == all.end()) return;
    bytes_ = static_cast<double>(sizeInBytes(usage->thousandths));
    perHost_ = usage->per == Per::Host;
    if (!perHost_ && usage->per != Per::Task) sharers_ = std::max(jobClass.tasks, 1U);
  }

  [[nodiscard]] std::uint64_t on(std::uint64_t tasks) const {
    constexpr double kMost = 0x1p62;
    if (bytes_ == 0) return 0;
    const double bytes = perHost_ ? bytes_ : bytes_ * static_cast<double>(tasks) / sharers_;
    return static_cast<std::uint64_t>(std::min(std::ceil(bytes), kMost));
  }

 private:
  double bytes_ = 0;
  bool perHost_ = false;
  std::uint32_t sharers_ = 1;
};

// What some of a job's tasks need on one host.
struct HostNeed {
  std::uint64_t tasks = 0;
  std::uint64_t memoryBytes = 0;
  std::uint64_t gpus = 0;
  std::uint64_t tmpBytes = 0;
  std::uint64_t swapBytes = 0;
};

// How many of the job's tasks are sure to be laid out on these hosts.
std::uint64_t tasksSureToFit(const HostRange& range, const JobClass& jobClass) {
  const Span span = jobClass.requirement.span;
  if (span.kind == SpanKind::Any) return std::uint64_t{range.count} * range.tasks;
  if (span.kind == SpanKind::OneHost) return range.tasks == jobClass.tasks ? range.tasks : 0;
  const bool takesTile = span.kind == SpanKind::Tile && range.tasks >= span.tasks;
  return takesTile ? std::uint64_t{range.count} * span.tasks : 0;
}

// The words of -m, with the members of their host groups.
class HostWords {
 public:
  HostWords(std::span<const HostChoice> choices, std::string_view cluster) {
    for (const HostChoice& choice : choices) {
      if (!choice.cluster.empty() && choice.cluster != cluster) continue;
      if (choice.members.empty()) keepCloser(choice.host, choice);
      for (std::string& name : expandHostList(choice.members)) keepCloser(std::move(name), choice);
    }
  }

  // The word that names the host most closely, or null.
  [[nodiscard]] const HostChoice* choiceFor(const std::string& host) const {
    auto found = closest_.find(host);
    if (found == closest_.end()) found = closest_.find("");
    return found == closest_.end() ? nullptr : found->second;
  }

 private:
  void keepCloser(std::string host, const HostChoice& choice) {
    const auto closeness = [](const HostChoice& word) {
      return std::pair(word.members.empty(), !word.cluster.empty());
    };
    const HostChoice*& best = closest_[std::move(host)];
    if (best == nullptr || closeness(choice) > closeness(*best)) best = &choice;
  }

  // By host. The empty name stands for the others.
  std::unordered_map<std::string, const HostChoice*> closest_;
};

// Applies the conditions on a job's hosts up to and including `last`, in the order of Shortage.
class HostFilter {
 public:
  HostFilter(const Hosts& hosts, const JobClass& jobClass, HostCondition condition,
             Shortage last = Shortage::Spread)
      : hosts_(hosts), jobClass_(jobClass), moment_(condition), last_(last) {}

  [[nodiscard]] std::vector<Eligible> candidates() const {
    std::vector<Eligible> found;
    for (std::size_t kind = 0; kind < hosts_.classes.size(); ++kind) addCandidates(kind, found);
    return found;
  }

  // Only those with room for a task. With `firstFit`, the search ends once they hold the job.
  [[nodiscard]] std::vector<Eligible> withRoom(bool firstFit) const {
    const bool onOneHost = jobClass_.requirement.span.kind == SpanKind::OneHost;
    const std::uint32_t fewest = onOneHost ? jobClass_.tasks : 1;
    const HostNeed least = needOf(fewest);
    std::vector<Eligible> found;
    std::uint64_t room = 0;
    for (std::size_t kind = 0; kind < hosts_.classes.size(); ++kind) {
      const HostClass& alike = hosts_.classes[kind];
      if (slotsOf(alike) < fewest || !holds(alike, least)) continue;
      const std::size_t before = found.size();
      addCandidates(kind, found);
      for (const Eligible& one : std::span(found).subspan(before))
        room += tasksSureToFit(one.range, jobClass_);
      if (firstFit && room >= jobClass_.tasks) break;
    }
    return found;
  }

  [[nodiscard]] HostView view(const Eligible& candidate) const {
    return {hosts_.classes[candidate.range.kind], candidate.name, moment_,
            hosts_.traits.partlyKnown};
  }

  [[nodiscard]] std::vector<ResourceValue> sameValues(const Eligible& candidate) const {
    std::vector<ResourceValue> values;
    HostView configured = view(candidate);
    configured.condition = HostCondition::Ever;
    for (const std::string& resource : jobClass_.requirement.same)
      values.push_back(valueOf(resource, configured));
    return values;
  }

 private:
  void addCandidates(std::size_t kind, std::vector<Eligible>& found) const {
    const HostClass& alike = hosts_.classes[kind];
    if (!byName_) return consider({.range = {kind, 0, alike.hosts}}, found);
    std::vector<std::string> names = expandHostList(alike.names);
    for (std::uint32_t at = 0; at < names.size() && at < alike.hosts; ++at)
      consider({{kind, at, 1}, std::move(names[at])}, found);
  }

  [[nodiscard]] std::uint32_t slotsOf(const HostClass& kind) const {
    return moment_ == HostCondition::Now ? kind.freeSlots : kind.slots;
  }

  [[nodiscard]] HostNeed needOf(std::uint64_t tasks) const {
    return {tasks, memory_.on(tasks), gpusOn(jobClass_, tasks), tmp_.on(tasks), swap_.on(tasks)};
  }

  void consider(Eligible candidate, std::vector<Eligible>& found) const {
    const Requirement& requirement = jobClass_.requirement;
    if (!requirement.hosts.empty()) {
      const HostChoice* choice = words_.choiceFor(candidate.name);
      if (choice == nullptr) return;
      candidate.range.preference = choice->preference;
      candidate.leads = choice->first;
    }
    if (last_ >= Shortage::Selected && !passesSelect(requirement.select, view(candidate))) return;
    const HostClass& kind = hosts_.classes[candidate.range.kind];
    // A back end that cannot ask for GPU memory must be kept from the hosts that lack it.
    if (last_ >= Shortage::Gpus && requirement.gpu->memoryBytes > 0 && !hosts_.traits.partlyKnown &&
        gpusOf(kind).gpus == 0)
      return;
    candidate.range.tasks =
        highest(std::min(slotsOf(kind), jobClass_.tasks),
                [&](std::uint32_t tasks) { return holds(kind, needOf(tasks)); });
    if (candidate.range.count > 0) found.push_back(std::move(candidate));
  }

  [[nodiscard]] bool holds(const HostClass& kind, const HostNeed& need) const {
    const bool now = moment_ == HostCondition::Now;
    const auto within = [&](Shortage shortage, std::uint64_t needed, std::uint64_t free,
                            std::uint64_t all) {
      return last_ < shortage || (all == 0 && hosts_.traits.partlyKnown) ||
             needed <= (now ? free : all);
    };
    const GpuGroup gpus = gpusOf(kind);
    return within(Shortage::Memory, need.memoryBytes, kind.freeMemoryBytes, kind.memoryBytes) &&
           within(Shortage::Gpus, need.gpus, gpus.freeGpus, gpus.gpus) &&
           within(Shortage::IdleHost, jobClass_.requirement.exclusive ? kind.slots : 0,
                  kind.freeSlots, kind.slots) &&
           within(Shortage::Space, need.tmpBytes, kind.tmpBytes, kind.tmpBytes) &&
           within(Shortage::Space, need.swapBytes, kind.swapBytes, kind.swapBytes) &&
           (last_ < Shortage::Counted ||
            lackingUsage(kind, jobClass_, need.tasks, moment_) == nullptr);
  }

  [[nodiscard]] GpuGroup gpusOf(const HostClass& kind) const {
    if (hosts_.traits.partlyKnown) return {"", kind.gpus, kind.freeGpus};
    return suitableGpus(kind, jobClass_.requirement.gpu, hosts_.traits.chosenGpus);
  }

  const Hosts& hosts_;
  const JobClass& jobClass_;
  HostCondition moment_;
  Shortage last_;
  bool byName_ = usesNames(jobClass_.requirement);
  HostWords words_{*jobClass_.requirement.hosts, hosts_.cluster};
  UsageRate memory_{jobClass_, "mem"};
  UsageRate tmp_{jobClass_, "tmp"};
  UsageRate swap_{jobClass_, "swp"};
};

void sortBestFirst(std::vector<Eligible>& candidates, const HostFilter& filter,
                   const Requirement& requirement) {
  std::ranges::stable_sort(candidates, [&](const Eligible& a, const Eligible& b) {
    if (a.leads != b.leads) return a.leads;
    if (a.range.preference != b.range.preference) return a.range.preference > b.range.preference;
    for (const OrderKey& key : requirement.order) {
      const double first = rankOf(key, filter.view(a));
      const double second = rankOf(key, filter.view(b));
      if (first != second) return first < second;
    }
    return false;
  });
}

bool covers(const HostRange& range, const HostRange& part) {
  return range.kind == part.kind && part.first >= range.first &&
         part.first - range.first < range.count;
}

HostClass takeFront(HostClass& alike, std::uint32_t count) {
  HostClass front = alike;
  front.hosts = count;
  alike.hosts -= count;
  if (alike.hosts > 0) std::tie(front.names, alike.names) = splitHostList(front.names, count);
  return front;
}

}  // namespace

bool usesNames(const Requirement& requirement) {
  const auto isName = [](std::string_view resource) { return resource == "hname"; };
  return std::ranges::any_of(requirement.hosts,
                             [](const HostChoice& one) { return !one.host.empty(); }) ||
         std::ranges::any_of(requirement.select, isName, &SelectStep::text) ||
         std::ranges::any_of(requirement.same, isName);
}

bool isPlain(const JobClass& jobClass) { return jobClass.requirement == Requirement{}; }

std::uint64_t usageOn(const JobClass& jobClass, std::string_view resource, std::uint64_t tasks) {
  return UsageRate(jobClass, resource).on(tasks);
}

std::uint64_t gpusOn(const JobClass& jobClass, std::uint64_t tasks) {
  const GpuRequest& gpu = jobClass.requirement.gpu;
  return gpu.count * (gpu.per == Per::Task ? tasksIn(jobClass.requirement, tasks) : 1);
}

bool needsHostDetails(const JobClass& jobClass) {
  const auto isDetail = [](const Usage& usage) {
    return usage.resource == "tmp" || usage.resource == "swp" || !isBuiltInResource(usage.resource);
  };
  const Requirement& wanted = jobClass.requirement;
  return !wanted.select.empty() || !wanted.same.empty() || !wanted.hosts.empty() ||
         wanted.gpu->memoryBytes > 0 || std::ranges::any_of(wanted.usage, isDetail);
}

JobClass withoutDetails(const JobClass& jobClass) {
  const Requirement& wanted = jobClass.requirement;
  JobClass sizes{.tasks = jobClass.tasks,
                 .requirement = {.span = wanted.span,
                                 .gpu = wanted.gpu,
                                 .exclusive = wanted.exclusive,
                                 .slotsPerTask = wanted.slotsPerTask}};
  if (wanted.gpu->memoryBytes > 0) sizes.requirement.gpu.edit().memoryBytes = 0;
  const auto memory = std::ranges::find(wanted.usage, std::string_view("mem"), &Usage::resource);
  if (memory != wanted.usage.end()) sizes.requirement.usage = {*memory};
  return sizes;
}

Layout layOut(const Hosts& hosts, const JobClass& jobClass, HostCondition condition) {
  const Requirement& requirement = jobClass.requirement;
  const HostFilter filter(hosts, jobClass, condition);
  const bool firstFit =
      requirement.order.empty() && requirement.hosts.empty() && requirement.same.empty();
  std::vector<Eligible> candidates = filter.withRoom(firstFit);
  if (candidates.empty()) return {};
  if (!firstFit) sortBestFirst(candidates, filter, requirement);
  const bool needsLeader = std::ranges::any_of(requirement.hosts, &HostChoice::first);
  std::map<std::vector<ResourceValue>, std::size_t> places;
  // The candidates, grouped by their `same` values. Each group is paired with its best candidate.
  std::vector<std::pair<const Eligible*, Layout>> groups;
  for (const Eligible& candidate : candidates) {
    const auto [place, added] = places.try_emplace(filter.sameValues(candidate), groups.size());
    if (added) groups.emplace_back(&candidate, Layout{});
    groups[place->second].second.push_back(candidate.range);
  }
  for (const auto& [best, room] : groups) {
    Layout layout = spread(room, hosts, jobClass.tasks, requirement.span);
    if (layout.empty()) continue;
    const auto leads = [&](const Eligible& one) {
      return one.leads && covers(one.range, layout.front());
    };
    if (!needsLeader || std::ranges::any_of(candidates, leads)) return layout;
  }
  return {};
}

Layout eligible(const Hosts& hosts, const JobClass& jobClass, const Layout& layout,
                HostCondition condition) {
  const HostFilter filter(hosts, jobClass, condition);
  const std::vector<Eligible> candidates = filter.candidates();
  const auto model = std::ranges::find_if(candidates, [&](const Eligible& one) {
    return !layout.empty() && covers(one.range, layout.front());
  });
  const bool mustLead = jobClass.tasks == 1 || jobClass.requirement.span.kind == SpanKind::OneHost;
  const bool hasLeaders = std::ranges::any_of(jobClass.requirement.hosts, &HostChoice::first);
  Layout passing;
  for (const Eligible& one : candidates) {
    if (mustLead && hasLeaders && !one.leads) continue;
    if (model == candidates.end() || filter.sameValues(one) == filter.sameValues(*model))
      passing.push_back(one.range);
  }
  return passing;
}

Shortage shortageOf(const Hosts& hosts, const JobClass& jobClass, HostCondition condition) {
  using enum Shortage;
  for (const Shortage shortage :
       {NamedHost, Selected, Slots, IdleHost, Memory, Gpus, Space, Counted}) {
    if (shortage == NamedHost && jobClass.requirement.hosts.empty()) continue;
    if (shortage == Selected && jobClass.requirement.select.empty()) continue;
    const std::vector<Eligible> candidates =
        HostFilter(hosts, jobClass, condition, shortage).candidates();
    std::uint64_t room = 0;
    for (const Eligible& one : candidates) {
      const std::uint64_t tasks = one.range.tasks;
      room = jobClass.requirement.span.kind == SpanKind::OneHost ? std::max(room, tasks)
                                                                 : room + tasks * one.range.count;
    }
    if (shortage < Slots ? candidates.empty() : room < jobClass.tasks) return shortage;
  }
  return Spread;
}

void occupy(std::vector<HostClass>& classes, Layout layout, const JobClass& jobClass,
            std::uint64_t times) {
  // Work from the last class to the first, so that splitting a class moves none that is still to be
  // done.
  std::ranges::sort(layout, std::greater(),
                    [](const HostRange& one) { return std::pair(one.kind, one.first); });
  std::uint64_t hosts = 0;
  std::uint64_t tasks = 0;
  for (const HostRange& range : layout) {
    hosts += times * range.count;
    tasks += times * range.count * range.tasks;
    HostClass rest = std::move(classes[range.kind]);
    std::vector<HostClass> parts;
    if (range.first > 0) parts.push_back(takeFront(rest, range.first));
    HostClass& used = parts.emplace_back(takeFront(rest, range.count));
    const std::uint64_t memory =
        std::min(usageOn(jobClass, "mem", range.tasks), used.freeMemoryBytes);
    used.freeSlots =
        jobClass.requirement.exclusive ? 0 : amountLeft(used.freeSlots, times * range.tasks);
    used.freeMemoryBytes = amountLeft(used.freeMemoryBytes, times * memory);
    takeGpus(used, jobClass.requirement.gpu->model, times * gpusOn(jobClass, range.tasks));
    takeFromHost(used, jobClass, range.tasks, times);
    if (rest.hosts > 0) parts.push_back(std::move(rest));
    classes[range.kind] = std::move(parts.front());
    classes.insert(classes.begin() + static_cast<std::ptrdiff_t>(range.kind + 1),
                   std::move_iterator(parts.begin() + 1), std::move_iterator(parts.end()));
  }
  takeFromCluster(classes, jobClass, tasks / std::max(jobClass.tasks, 1U), hosts);
}

void occupySlots(std::vector<HostClass>& classes, std::uint64_t slots) {
  if (slots == 0) return;
  Layout room;
  std::uint64_t free = 0;
  for (std::size_t kind = 0; kind < classes.size() && free < slots; ++kind) {
    if (classes[kind].freeSlots == 0) continue;
    room.push_back({kind, 0, classes[kind].hosts, classes[kind].freeSlots});
    free += std::uint64_t{classes[kind].hosts} * classes[kind].freeSlots;
  }
  occupy(classes, spread(room, {classes}, std::min(slots, free), {}), {});
}

std::vector<std::string> namesOf(std::span<const HostClass> classes, const Layout& layout) {
  std::map<std::size_t, std::vector<std::string>> expanded;
  std::vector<std::string> names;
  for (const HostRange& range : layout) {
    const auto [all, added] = expanded.try_emplace(range.kind);
    if (added) all->second = expandHostList(classes[range.kind].names);
    const std::size_t end = std::min<std::size_t>(range.first + range.count, all->second.size());
    for (std::size_t at = range.first; at < end; ++at) names.push_back(all->second[at]);
  }
  return names;
}

}  // namespace ferry
