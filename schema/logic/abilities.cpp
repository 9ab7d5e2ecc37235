#include "schema/logic/abilities.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "schema/logic/requirement_text.h"

namespace ferry {
namespace {

constexpr auto kInHostClass = std::to_array<std::string_view>(
    {"mem", "maxmem", "tmp", "maxtmp", "slots", "maxslots", "ncpus", "ngpus", "hname", "type"});

// LSF's own, which no site uses as a boolean resource.
constexpr auto kOtherBuiltIns = std::to_array<std::string_view>(
    {"swp", "maxswp", "model", "r15s", "r1m", "r15m", "ut", "pg", "io", "ls", "it", "cpuf",
     "nprocs", "ncores", "nthreads", "ndisks", "status", "server", "rexpri"});

class Needs {
 public:
  explicit Needs(std::span<const std::string> abilities) : abilities_(abilities) {}

  void need(bool needed, std::string_view ability) {
    if (needed && missing_.empty() && !has(ability)) missing_ = ability;
  }

  void needIn(std::string_view section, std::string_view resource, std::string_view method = "") {
    need(!has(fmt::format("{}[*{}]", section, method)),
         fmt::format("{}[{}{}]", section, resource, method));
  }

  [[nodiscard]] const std::string& missing() const { return missing_; }

 private:
  [[nodiscard]] bool has(std::string_view ability) const {
    return std::ranges::find(abilities_, ability) != abilities_.end();
  }

  std::span<const std::string> abilities_;
  std::string missing_;
};

// A site's own resource counts as boolean unless it is reckoned with or compared.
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
  needs.need(span.kind == SpanKind::Tile, span.tasks == 0 ? "span[ptile='!']" : "span[ptile]");
  needs.need(span.kind == SpanKind::Block, "span[block]");
  needs.need(span.kind == SpanKind::Stripe, "span[stripe]");
  needs.need(std::ranges::any_of(requirement.hosts, &HostChoice::first), "-m !");
}

}  // namespace

std::vector<std::string> runnerAbilities() {
  return {"-M", "-c", "-f", "arrays", "-E", "-Ep", "-L", "-I", "-U"};
}

std::vector<std::string> needsOf(const JobDetails& details) {
  std::vector<std::string> needs;
  if (!details.indexes.empty()) needs.emplace_back("arrays");
  if (!details.preExec.empty()) needs.emplace_back("-E");
  if (!details.postExec.empty()) needs.emplace_back("-Ep");
  if (!details.loginShell.empty()) needs.emplace_back("-L");
  if (details.interaction != Interaction::None) needs.emplace_back("-I");
  return needs;
}

bool isInteractive(const JobClass& jobClass) {
  return std::ranges::count(jobClass.needs, "-I") > 0;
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

std::string missingAbility(const JobClass& jobClass, std::span<const std::string> abilities) {
  const Requirement& requirement = jobClass.requirement;
  if (!isWellFormed(requirement.select)) return "a malformed select";
  Needs needs(abilities);
  addSelect(requirement.select, needs);
  for (const OrderKey& key : requirement.order) needs.needIn("order", key.resource);
  for (const Usage& usage : requirement.usage) needs.needIn("rusage", usage.resource);
  if (!isOnOneHost(jobClass)) addSpread(requirement, needs);
  const GpuRequest& gpu = requirement.gpu;
  needs.need(gpu.count > 0, "-gpu");
  needs.need(!gpu.model.empty(), "-gpu gmodel");
  needs.need(gpu.memoryBytes > 0, "-gpu gmem");
  needs.need(gpu.mps, "-gpu mps");
  needs.need(std::ranges::any_of(requirement.hosts,
                                 [](const HostChoice& choice) { return !choice.host.empty(); }),
             "-m");
  needs.need(requirement.exclusive, "-x");
  needs.need(jobClass.limits.memoryBytes > 0, "-M");
  needs.need(jobClass.limits.cpuTime > Seconds(0), "-c");
  needs.need(jobClass.copiesFiles, "-f");
  for (const std::string& ability : jobClass.needs) needs.need(true, ability);
  return needs.missing();
}

}  // namespace ferry
