#include "cluster_adapter/runner/srun/step_plan.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <numeric>
#include <set>

#include "cluster_adapter/runner/srun/slurm_variables.h"
#include "cluster_adapter/text.h"
#include "platform/fd.h"
#include "schema/bounds.h"
#include "schema/logic/host_list.h"

namespace ferry {
namespace {

// Each task's place travels in one argument, which Linux bounds at 128 KiB.
constexpr std::uint32_t kMostStepTasks = 10'000;

// 0 if the option is not given. Of a range of nodes, this is the least.
std::uint32_t stepCount(const LongArguments& options, std::string_view name) {
  const std::string text = options.value(name);
  const std::uint32_t count = leadingCount(text);
  if (options.has(name) &&
      (count == 0 ||
       text.find_first_not_of(name == "nodes" ? "0123456789-" : "0123456789") != std::string::npos))
    throw std::runtime_error(fmt::format("Invalid numeric value \"{}\" for --{}", text, name));
  return count;
}

// A value with a slash names a file of such lists.
std::vector<std::string> hostsNamedBy(std::string list) {
  if (mentions(list, {"/"})) list = readUpTo(openFile(list, O_RDONLY).get(), bounds::kMiB);
  std::vector<std::string> hosts;
  for (const std::string_view line : linesOf(list)) {
    for (const std::string_view word : partsOf(line.substr(0, line.find('#')), " \t")) {
      std::ranges::move(expandHostList(word), std::back_inserter(hosts));
      if (hosts.size() > bounds::kHosts) throw std::runtime_error("The list of nodes is too long");
    }
  }
  return hosts;
}

}  // namespace

StepPlan::StepPlan(const LongArguments& options, const Variables& variables, const Allocation& cpus)
    : cpus_(cpus), overcommits_(options.has("overcommit")) {
  chooseHosts(options, variables);
  countTasks(options, variables);
  if (tasks_ > kMostStepTasks)
    throw std::runtime_error(
        fmt::format("On this back end a step has at most {} tasks", kMostStepTasks));
  cpusPerTask_ = stepCount(options, "cpus-per-task");
  if (cpusPerTask_ == 0) cpusPerTask_ = leadingCount(valueOf(variables, "SRUN_CPUS_PER_TASK"));
  if (cpusPerTask_ == 0) {
    // Only some versions of Slurm take the job's width for a step, so one that does not fit is
    // dropped.
    cpusPerTask_ = std::max(leadingCount(valueOf(variables, "SLURM_CPUS_PER_TASK")), 1U);
    if (!place(allCpus())) cpusPerTask_ = 1;
  }
  if (!place(allCpus()))
    throw std::runtime_error("Unable to create step: More processors requested than permitted");
}

std::size_t StepPlan::placeOfHost(const std::string& name) const {
  const auto found = std::ranges::find_if(cpus_, [&](const HostTasks& one) {
    return one.host.substr(0, one.host.find('.')) == name.substr(0, name.find('.'));
  });
  return static_cast<std::size_t>(found - cpus_.begin());
}

void StepPlan::chooseHosts(const LongArguments& options, const Variables& variables) {
  const std::string distribution = options.has("distribution")
                                       ? options.value("distribution")
                                       : valueOf(variables, "SLURM_DISTRIBUTION");
  if (distribution.starts_with("plane"))
    throw std::runtime_error("--distribution=plane works only where Slurm runs the job");
  cyclic_ = distribution.starts_with("cyclic");
  std::string list =
      options.has("nodefile") ? "./" + options.value("nodefile") : options.value("nodelist");
  if (list.starts_with(".//")) list.erase(0, 2);
  const bool fromVariable = list.empty() && variables.contains("SLURM_HOSTFILE");
  if (fromVariable) list = std::filesystem::absolute(valueOf(variables, "SLURM_HOSTFILE"));
  std::vector<std::size_t> named;
  for (const std::string& host : hostsNamedBy(list)) {
    if (named.emplace_back(placeOfHost(host)) == cpus_.size())
      throw std::runtime_error(
          fmt::format("Unable to create step: {} is not one of the job's nodes", host));
  }
  if (fromVariable || distribution.starts_with("arbitrary")) dictated_ = named;
  std::set<std::size_t> allowed(named.begin(), named.end());
  needsAllNodes_ = !named.empty() || options.has("nodes");
  for (std::size_t host = leadingCount(options.value("relative"));
       named.empty() && host < cpus_.size(); ++host)
    allowed.insert(host);
  for (const std::string& host : hostsNamedBy(options.value("exclude")))
    allowed.erase(placeOfHost(host));
  allowed_.assign(allowed.begin(), allowed.end());
}

void StepPlan::countTasks(const LongArguments& options, const Variables& variables) {
  nodes_ = stepCount(options, "nodes");
  if (nodes_ > allowed_.size() || allowed_.empty()) {
    throw std::runtime_error(
        fmt::format("Only {} of the job's nodes can take the step, and it asks for {}",
                    allowed_.size(), std::max(nodes_, 1U)));
  }
  if (nodes_ == 0) nodes_ = static_cast<std::uint32_t>(allowed_.size());
  mostPerNode_ =
      std::max(stepCount(options, "ntasks-per-node"), stepCount(options, "tasks-per-node"));
  tasks_ = stepCount(options, "ntasks");
  if (tasks_ == 0) tasks_ = static_cast<std::uint32_t>(dictated_.size());
  if (tasks_ == 0) tasks_ = std::min(mostPerNode_, kMostStepTasks + 1) * nodes_;
  if (tasks_ == 0 && needsAllNodes_)
    tasks_ =
        std::min(leadingCount(valueOf(variables, "SLURM_NTASKS_PER_NODE")), kMostStepTasks + 1) *
        nodes_;
  if (tasks_ == 0) tasks_ = leadingCount(valueOf(variables, "SLURM_NTASKS"));
  if (tasks_ == 0) tasks_ = nodes_;
  nodes_ = std::min(nodes_, tasks_);
  if (dictated_.empty()) return;
  if (dictated_.size() < tasks_)
    throw std::runtime_error("The list of nodes has fewer names than there are tasks");
  dictated_.resize(tasks_);
}

FreeCpus StepPlan::allCpus() const {
  FreeCpus all;
  for (const HostTasks& one : cpus_) {
    std::vector<std::uint32_t>& numbers = all.emplace_back(one.tasks);
    std::iota(numbers.begin(), numbers.end(), 0);
  }
  return all;
}

std::vector<std::size_t> StepPlan::hostsOfTasks(std::vector<std::uint32_t> room) const {
  if (!dictated_.empty()) {
    const bool fits =
        std::ranges::all_of(dictated_, [&](std::size_t host) { return room[host]-- > 0; });
    return fits ? dictated_ : std::vector<std::size_t>();
  }
  // It takes the hosts with the most room. Room beyond an even share makes no host better.
  const std::uint32_t share = (tasks_ + nodes_ - 1) / nodes_;
  std::vector<std::size_t> chosen = allowed_;
  std::ranges::stable_sort(chosen, std::greater(),
                           [&](std::size_t host) { return std::min(room[host], share); });
  if (needsAllNodes_ && room[chosen[nodes_ - 1]] == 0) return {};
  std::vector<std::uint32_t> usable(room.size());
  for (const std::size_t host : std::span(chosen).first(nodes_)) usable[host] = room[host];
  std::vector<std::uint32_t> counts = dealTasks(tasks_, usable);
  if (std::reduce(counts.begin(), counts.end()) < tasks_) return {};
  std::vector<std::size_t> hosts;
  for (std::size_t host = 0; hosts.size() < tasks_; host = (host + 1) % counts.size()) {
    const std::uint32_t now = cyclic_ ? std::min(counts[host], 1U) : counts[host];
    hosts.insert(hosts.end(), now, host);
    counts[host] -= now;
  }
  return hosts;
}

std::optional<std::vector<PlacedTask>> StepPlan::place(const FreeCpus& free) const {
  std::vector<std::uint32_t> room;
  for (const std::vector<std::uint32_t>& numbers : free) {
    const auto fitting = overcommits_ && !numbers.empty()
                             ? tasks_
                             : static_cast<std::uint32_t>(numbers.size() / cpusPerTask_);
    room.push_back(mostPerNode_ == 0 ? fitting : std::min(fitting, mostPerNode_));
  }
  std::vector<PlacedTask> tasks;
  std::vector<std::size_t> taken(free.size());
  for (const std::size_t host : hostsOfTasks(std::move(room))) {
    PlacedTask& task = tasks.emplace_back(PlacedTask{host});
    while (task.cpus.size() < std::min<std::size_t>(cpusPerTask_, free[host].size()))
      task.cpus.push_back(free[host][taken[host]++ % free[host].size()]);
  }
  return tasks.empty() ? std::nullopt : std::optional(std::move(tasks));
}

}  // namespace ferry
