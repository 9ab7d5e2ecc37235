#include "cluster_adapter/lsf/submission.h"

#include <fmt/core.h>

#include <cctype>

#include "cluster_adapter/lsf/amounts.h"
#include "cluster_adapter/queueing/batch_system.h"
#include "cluster_adapter/text.h"
#include "schema/logic/abilities.h"
#include "schema/logic/requirement_text.h"

namespace ferry::lsf {
namespace {

// LSF's requirement syntax has no escapes, so a name with other characters could end its section
// and begin another.
void checkPlain(std::string_view name) {
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '-' || c == '.';
  };
  if (name.starts_with('-') || !std::ranges::all_of(name, plain))
    throw std::runtime_error(fmt::format("LSF cannot be given the name '{}'", name));
}

void checkNames(const Requirement& requirement) {
  for (const SelectStep& step : requirement.select) checkPlain(step.text);
  for (const OrderKey& key : requirement.order) checkPlain(key.resource);
  for (const Usage& usage : requirement.usage) checkPlain(usage.resource);
  for (const std::string& resource : requirement.same) checkPlain(resource);
  for (const HostChoice& choice : requirement.hosts) checkPlain(choice.host);
  checkPlain(requirement.gpu->model);
}

bool hasSizes(const Requirement& requirement) {
  return std::ranges::any_of(requirement.select, &SelectStep::isSize) ||
         std::ranges::any_of(requirement.usage, isSizeResource, &Usage::resource);
}

// Left to itself, LSF would take only hosts of the type that the gateway's host has.
void allowAnyType(std::vector<SelectStep>& select) {
  const SelectStep type{.operation = Operation::Name, .text = "type"};
  if (std::ranges::find(select, type) != select.end()) return;
  const bool alone = select.empty();
  select.insert(select.end(),
                {type, {.operation = Operation::Text, .text = "any"}, {Operation::Equal}});
  if (!alone) select.push_back({Operation::And});
}

// Empty for no limit.
std::string minutesOf(Seconds limit) {
  if (limit <= Seconds(0)) return "";
  return std::to_string(std::chrono::ceil<std::chrono::minutes>(limit).count());
}

std::string requirementFor(const JobClass& jobClass, const Dialect& dialect, const Units& units,
                           std::span<const HostClass> hosts) {
  Requirement requirement =
      dialect.methods ? jobClass.requirement : withBareAmounts(jobClass, dialect, hosts);
  allowAnyType(requirement.select.edit());
  // On one host, `same` and every span are satisfied anyway. The job needed no ability for them, so
  // this LSF may not understand them.
  if (isOnOneHost(jobClass)) {
    requirement.same = {};
    if (requirement.span.kind != SpanKind::Any) requirement.span = {.kind = SpanKind::OneHost};
  }
  return requirementText(requirement, {.unitBytes = units.size,
                                       .methods = dialect.methods,
                                       .tmpUnitBytes = units.tmp,
                                       .totalsInMiB = units.totalsInMiB});
}

std::string hostsFor(const JobClass& jobClass) {
  const std::vector<HostChoice>& choices = jobClass.requirement.hosts;
  // A job on one host must run on a host that is marked as first with `!`, if any is.
  const bool firstOnly = isOnOneHost(jobClass) && std::ranges::any_of(choices, &HostChoice::first);
  std::vector<HostChoice> hosts;
  bool others = false;
  for (HostChoice choice : choices) {
    if (firstOnly && !std::exchange(choice.first, false)) continue;
    choice.cluster.clear();
    if (!choice.host.empty() || !std::exchange(others, true)) hosts.push_back(std::move(choice));
  }
  return others && hosts.size() == 1 ? "" : hostChoicesText(hosts);
}

// `bsub` also says "Job not submitted" when it has lost the reply to a job that was made.
bool isRefusal(std::string_view message) {
  return mentions(message, {"No such queue",
                            "cannot use the queue",
                            "Queue does not accept",
                            "Queue only accepts",
                            "Too many processors",
                            "Too few processors",
                            "Too many tasks",
                            "Too few tasks",
                            "Cannot exceed queue's",
                            "resource requirement",
                            "Error near",
                            "Unknown resource",
                            "Bad host name",
                            "Bad argument",
                            "not used by the queue",
                            "Bad user group name",
                            "aborted by esub",
                            "permission denied",
                            "does not have enough",
                            "not allowed",
                            "Usage:",
                            "Bad resource name",
                            "Bad host specification",
                            "Bad rlimit",
                            "Bad CPU limit",
                            "first execution host",
                            "not in the specified user group",
                            "Root job submission",
                            "non-LSF host"});
}

}  // namespace

std::vector<std::string> bsubOptions(const Demand& demand, const std::string& tag,
                                     const Dialect& dialect, std::optional<Units> units,
                                     std::span<const HostClass> hosts) {
  const JobClass& jobClass = demand.jobClass;
  const Requirement& requirement = jobClass.requirement;
  if (const std::string lack = missingAbility(jobClass, abilitiesOf(dialect)); !lack.empty())
    throw std::runtime_error(fmt::format("this LSF's BACKEND_ABILITIES do not cover {}", lack));
  // Without -M, the queue's default MEMLIMIT would hold in place of the job's own.
  const std::uint64_t memoryLimit = units || dialect.limits ? jobClass.limits.memoryBytes : 0;
  if (!units && (hasSizes(requirement) || memoryLimit > 0))
    throw std::runtime_error(fmt::format("LSF's unit is not known; {}", kNameTheConfiguration));
  checkNames(requirement);
  const Units unit = units.value_or(Units{});

  // The last use of an option wins, so BACKEND_OPTIONS come first and cannot override the job's
  // needs.
  std::vector<std::string> words = demand.options;
  const auto add = [&](const char* option, const std::string& value) {
    if (!value.empty()) words.insert(words.end(), {option, value});
  };
  add("-J", tag);
  add("-o", "/dev/null");  // Without it LSF sends mail.
  add("-q", demand.backendQueue);
  add("-n", std::to_string(jobClass.tasks));
  add("-R", requirementFor(jobClass, dialect, unit, hosts));
  add("-gpu", gpuText(requirement.gpu));
  add("-m", hostsFor(jobClass));
  add("-U", demand.reservation);
  add("-W", minutesOf(jobClass.limits.runTime));
  if (memoryLimit > 0) add("-M", std::to_string((memoryLimit - 1) / unit.memoryLimit + 1));
  if (dialect.limits) add("-c", minutesOf(jobClass.limits.cpuTime));
  if (requirement.exclusive) words.emplace_back("-x");
  if (dialect.noRerun) words.emplace_back("-rn");
  return words;
}

// LSF reads directives on every line. A newline in a path is inside quotes, where '' adds nothing.
std::string bsubScript(const DriverSettings& settings, const std::string& folder) {
  std::string script = runnerScript(settings, folder);
  for (std::size_t at = script.find('\n', script.find('\n') + 1); at + 1 < script.size();
       at = script.find('\n', at + 1)) {
    script.insert(at + 1, "''");
  }
  return script;
}

// An esub may print lines of its own.
BackendStatus submissionOf(const CommandOutcome& outcome) {
  constexpr std::string_view kBefore = "Job <";
  for (std::string_view line : linesOf(outcome.out)) {
    if (!line.starts_with(kBefore)) continue;
    line.remove_prefix(kBefore.size());
    const std::string_view id = line.substr(0, line.find_first_not_of("0123456789"));
    if (!id.empty() && line.substr(id.size()).starts_with("> is submitted"))
      return {.state = BackendState::Pending, .backendId = std::string(id)};
  }
  if (outcome.succeeded()) return {.problem = "bsub: its reply names no job"};
  const std::string_view full =
      firstMentioned(outcome.err, {"Pending job threshold reached",
                                   "Pending job slots threshold reached", "threshold reached",
                                   "Queue has been closed", "queue has reached its job limit"});
  if (outcome.exitCode && !full.empty()) return refusedForNow(full);
  if (outcome.exitCode && isRefusal(outcome.err))
    return {.state = BackendState::Absent, .reason = outcome.complaint()};
  return {.problem = outcome.complaint()};
}

}  // namespace ferry::lsf
