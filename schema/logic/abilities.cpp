#include "schema/logic/abilities.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "schema/logic/requirement_text.h"

namespace ferry {
namespace {

constexpr auto kInHostClass = std::to_array<std::string_view>(
    {"mem", "maxmem", "tmp", "maxtmp", "slots", "maxslots", "ncpus", "ngpus", "hname", "type"});

// LSF's other built-in resources. No site uses these names for boolean resources of its own.
constexpr auto kOtherBuiltIns = std::to_array<std::string_view>(
    {"swp", "maxswp", "model", "r15s", "r1m", "r15m", "ut", "pg", "io", "ls", "it", "cpuf",
     "nprocs", "ncores", "nthreads", "ndisks", "status", "server", "rexpri"});

class Needs {
 public:
  explicit Needs(std::span<const std::string> abilities) : abilities_(abilities) {}

  void need(bool needed, std::string_view name) {
    if (needed && missing_.empty() && !has(name)) missing_ = name;
  }

  void needIn(std::string_view section, std::string_view resource, std::string_view method = "") {
    const std::string name = fmt::format("{}[{}{}]", section, resource, method);
    need(!has(fmt::format("{}[*{}]", section, method)) || has('!' + name), name);
  }

  [[nodiscard]] const std::string& missing() const { return missing_; }

 private:
  [[nodiscard]] bool has(std::string_view name) const {
    return std::ranges::find(abilities_, name) != abilities_.end();
  }

  std::span<const std::string> abilities_;
  std::string missing_;
};

// A site's own resource counts as boolean unless it is used in arithmetic or in a comparison.
void addSelect(std::span<const SelectStep> select, Needs& needs) {
  std::vector<const SelectStep*> operands;
  const auto use = [&](bool asBoolean) {
    const SelectStep& operand = *operands.back();
    operands.pop_back();
    if (operand.operation != Operation::Name && operand.operation != Operation::Defined) return;
    asBoolean |= operand.operation == Operation::Defined;
    needs.needIn("select", asBoolean && !isBuiltInResource(operand.text) ? "bool" : operand.text);
  };
  for (const SelectStep& step : select) {
    const bool logical = step.operation == Operation::Not || step.operation >= Operation::And;
    for (std::size_t count = arityOf(step.operation); count > 0; --count) use(logical);
    operands.push_back(&step);
  }
  if (!operands.empty()) use(true);
}

void addSpread(const Requirement& requirement, Needs& needs) {
  constexpr auto kMethods = std::to_array<std::string_view>({"/job", "/job", "/host", "/task"});
  for (const Usage& usage : requirement.usage)
    needs.needIn("rusage", usage.resource, kMethods.at(static_cast<std::size_t>(usage.per)));
  for (const std::string& resource : requirement.same)
    needs.needIn("same", isBuiltInResource(resource) ? resource : "bool");
  const Span span = requirement.span;
  needs.need(span.kind == SpanKind::Tile,
             span.tasks == 0 ? ability::kTileOfAllSlots : ability::kTile);
  needs.need(span.kind == SpanKind::Block, ability::kBlock);
  needs.need(span.kind == SpanKind::Stripe, ability::kStripe);
  needs.need(std::ranges::any_of(requirement.hosts, &HostChoice::first), ability::kFirstHost);
}

}  // namespace

std::vector<std::string> runnerAbilities() {
  return {ability::kOfRunner.begin(), ability::kOfRunner.end()};
}

bool isInteractive(const JobClass& jobClass) {
  return std::ranges::count(jobClass.needs, ability::kInteractive) > 0;
}

const RuntimeNames& namesOf(ContainerRuntime runtime) {
  return kRuntimes.at(static_cast<std::size_t>(runtime) - 1);
}

std::vector<ContainerRuntime> runtimesAmong(std::span<const std::string> abilities) {
  std::vector<ContainerRuntime> runtimes;
  for (const RuntimeNames& names : kRuntimes) {
    if (std::ranges::count(abilities, names.ability) > 0) runtimes.push_back(names.runtime);
  }
  return runtimes;
}

bool takesWorkspaceOf(const JobClass& jobClass, std::span<const std::string> abilities) {
  return std::ranges::count(abilities, ability::kWorkspaces) > 0 ||
         !runtimesAmong(*jobClass.needs).empty();
}

std::vector<std::string> hostClassAbilities(std::string_view section) {
  std::vector<std::string> abilities{fmt::format("{}[bool]", section)};
  for (const std::string_view name : kInHostClass)
    abilities.push_back(fmt::format("{}[{}]", section, name));
  return abilities;
}

bool isBuiltInResource(std::string_view name) {
  return std::ranges::find(kInHostClass, name) != kInHostClass.end() ||
         std::ranges::find(kOtherBuiltIns, name) != kOtherBuiltIns.end();
}

bool isOnOneHost(const JobClass& jobClass) {
  return jobClass.requirement.span.kind == SpanKind::OneHost ||
         std::max(jobClass.tasks, jobClass.maxTasks) == 1;
}

std::uint64_t tasksIn(const Requirement& requirement, std::uint64_t slots) {
  const std::uint64_t each = std::max<std::uint64_t>(requirement.slotsPerTask, 1);
  return (slots + each - 1) / each;
}

std::string missingAbility(const JobClass& jobClass, std::span<const std::string> abilities) {
  const Requirement& requirement = jobClass.requirement;
  if (!isWellFormed(requirement.select)) return "a malformed select";
  Needs needs(abilities);
  addSelect(requirement.select, needs);
  for (const OrderKey& key : requirement.order) needs.needIn("order", key.resource);
  for (const Usage& usage : requirement.usage) needs.needIn("rusage", usage.resource);
  if (!isOnOneHost(jobClass)) addSpread(requirement, needs);
  const GpuRequest& gpu = requirement.gpu;
  needs.need(gpu.count > 0, ability::kGpu);
  needs.need(!gpu.model.empty(), ability::kGpuModel);
  needs.need(gpu.memoryBytes > 0, ability::kGpuMemory);
  needs.need(gpu.mps, ability::kGpuMps);
  needs.need(std::ranges::any_of(requirement.hosts,
                                 [](const HostChoice& choice) { return !choice.host.empty(); }),
             ability::kHosts);
  needs.need(std::ranges::any_of(requirement.hosts,
                                 [](const HostChoice& choice) { return !choice.members.empty(); }),
             ability::kHostGroups);
  needs.need(requirement.exclusive, ability::kExclusive);
  needs.need(requirement.fillsHosts, ability::kFilledHosts);
  needs.need(requirement.slotsPerTask > 1, ability::kWideTasks);
  needs.need(requirement.slotsPerTask > 1 && gpu.per == Per::Task, ability::kGpusOfWideTasks);
  needs.need(jobClass.limits.memoryBytes > 0, ability::kMemoryLimit);
  needs.need(jobClass.limits.cpuTime > Seconds(0), ability::kCpuLimit);
  needs.need(jobClass.copiesFiles, ability::kCopies);
  for (const std::string& name : jobClass.needs) needs.need(true, name);
  return needs.missing();
}

}  // namespace ferry
