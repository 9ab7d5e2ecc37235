#include "gateway/config/readers/policy_keys.h"

#include <fmt/core.h>

#include "gateway/config/parse/text.h"
#include "gateway/config/readers/policy_values.h"

namespace ferry::conf {
namespace {

// Adds the line to those that `bqueues -l` shows. Returns false if it leaves the key unset.
bool listIfSet(const QueueLine& line) {
  if (isPlaceholder(line.value)) return false;
  line.section.resources.settings.push_back({line.entry.key, line.value});
  return true;
}

template <auto Member>
void readFactor(const QueueLine& line) {
  line.section.policy.factors.*Member = parseFactor(line.value);
  listIfSet(line);
}

std::vector<syntax::Window> windowsIn(const QueueLine& line) {
  syntax::Windows parsed = syntax::parseWindows(line.value);
  if (!parsed.zone.empty()) {
    line.warn(fmt::format("{}: zone {} is ignored; times are the gateway's local time",
                          line.entry.key, shown(parsed.zone)));
  }
  return std::move(parsed.windows);
}

void readFormula(const QueueLine& line) {
  if (!listIfSet(line)) return;
  QueuePolicy& policy = line.section.policy;
  policy.aps = parseAps(line.value);
  const auto needs = [&](Factor factor, bool met, std::string_view what) {
    if (met || (*policy.aps)[factor].weight == 0) return;
    line.warn(fmt::format("APS_PRIORITY: {} counts as 0 without {}",
                          kFactorNames.at(static_cast<std::size_t>(factor)), what));
  };
  needs(Factor::FairShare, !policy.shares.empty(), "FAIRSHARE");
  needs(Factor::JobPriority, line.config.policy.maxUserPriority > 0,
        "MAX_USER_PRIORITY in lsb.params");
}

// Returns whether the planner is on, and warns if it is not.
bool checkPlanner(const QueueLine& line) {
  if (!line.config.policy.planner)
    line.warn(line.entry.key + " is ignored without ALLOCATION_PLANNER in lsb.params");
  return line.config.policy.planner;
}

void readQueuePlan(const QueueLine& line) {
  if (!listIfSet(line)) return;
  line.section.policy.plan = parsePlan(line.value);
  if (line.section.policy.plan->on) checkPlanner(line);
}

void readExtendableLimit(const QueueLine& line) {
  if (!listIfSet(line)) return;
  const ExtendableLimit limit = parseExtendable(line.value);
  if (const BackendTraits& backend = line.config.adapter; !backend.extendsRunLimits)
    throw BadValue(fmt::format("Ferry cannot extend a limit in {}; remove the key", backend.title));
  if (checkPlanner(line)) line.section.policy.extendable = limit;
}

void suggestPlans(const QueueLine& line) {
  line.warn(fmt::format(
      "{} is ignored; {} keep room for a job that waits", line.entry.key,
      line.config.policy.planner ? "the plans of PLAN" : "ALLOCATION_PLANNER and PLAN"));
}

constexpr std::string_view kAsInParams = "as in `lsb.params`";
constexpr std::string_view kOwnFactor =
    "This queue's own [term of fair share](../admin/policies.md#fair-share)";

constexpr auto kQueuePolicyKeys = std::to_array<Key<QueueConfig>>({
    {{"CPU_TIME_FACTOR", kAsInParams, kOwnFactor}, readFactor<&ShareFactors::cpuTime>},
    {{"RUN_TIME_FACTOR", kAsInParams, kOwnFactor}, readFactor<&ShareFactors::runTime>},
    {{"RUN_JOB_FACTOR", kAsInParams, kOwnFactor}, readFactor<&ShareFactors::slots>},
    {{"FWD_JOB_FACTOR", kAsInParams, kOwnFactor}, readFactor<&ShareFactors::forwardedSlots>},
    {{"HIST_HOURS", kAsInParams, kOwnFactor}, readFactor<&ShareFactors::historyHours>},
    {{"FAIRSHARE",
      "none",
      "Orders the queue's jobs by their users' [shares and past "
      "use](../admin/policies.md#fair-share)",
      {.live = LiveEdit::Value}},
     [](const QueueLine& line) {
       if (listIfSet(line)) line.section.policy.shares = parseFairShare(line.value);
     }},
    {{"APS_PRIORITY",
      "none",
      "Orders the queue's jobs by [a formula](../admin/policies.md)",
      {.live = LiveEdit::Value}},
     readFormula},
    {{"QUEUE_GROUP",
      "none",
      "Other queues whose jobs this queue's `APS_PRIORITY` orders too",
      {.live = LiveEdit::Members}},
     [](const QueueLine& line) { listIfSet(line); }},
    {{"DISPATCH_WINDOW",
      "always",
      "[When](../admin/policies.md#windows) its jobs may start",
      {.guard = Guard::Once, .live = LiveEdit::Value}},
     [](const QueueLine& line) {
       if (listIfSet(line)) line.section.policy.dispatchWindows = windowsIn(line);
     }},
    {{"RUN_WINDOW",
      "always",
      "When its jobs may run",
      {.guard = Guard::Once, .live = LiveEdit::Value}},
     [](const QueueLine& line) {
       if (listIfSet(line)) line.section.policy.runWindows = windowsIn(line);
     }},
    {{"PLAN", "none", "[Planned starts](../admin/policies.md#plans)", {.live = LiveEdit::Value}},
     readQueuePlan},
    {{"EXTENDABLE_RUNLIMIT",
      "none",
      "[Run limits that grow](../admin/policies.md#run-limits-that-grow). It is an error on a back "
      "end that cannot extend a limit",
      {.live = LiveEdit::Value}},
     readExtendableLimit},
    {{"SLOT_RESERVE", "", ""}, suggestPlans},
    {{"RESOURCE_RESERVE", "", ""}, suggestPlans},
});

// As in LSF, a queue that cannot be part of the group is left out with a warning.
void joinGroup(const Entry& entry, const QueueConfig& master, Config& config, Report& report) {
  if (!master.policy.aps)
    return report.warn(entry.place, "QUEUE_GROUP is ignored without APS_PRIORITY");
  for (const std::string_view name : parseWords(entry.value)) {
    const auto member = std::ranges::find(config.queues, name, &QueueConfig::name);
    std::string_view problem;
    if (member == config.queues.end()) {
      problem = "there is no such queue";
    } else if (name == master.name || member->policy.master == master.name) {
      continue;
    } else if (member->policy.aps || !member->policy.master.empty()) {
      problem = member->policy.aps ? "it has an APS_PRIORITY of its own" : "it is in another group";
    } else {
      member->policy.master = master.name;
    }
    if (!problem.empty())
      report.warn(entry.place,
                  fmt::format("QUEUE_GROUP: {} is left out, since {}", shown(name), problem));
  }
}

}  // namespace

std::span<const Key<QueueConfig>> queuePolicyKeys() { return kQueuePolicyKeys; }

void readQueueGroups(const Records& queues, Config& config, Report& report) {
  for (const Record& record : queues) {
    const auto master = std::ranges::find(config.queues, record.place.source, &QueueConfig::source);
    if (master == config.queues.end()) continue;
    Fields(record, report).read("QUEUE_GROUP", [&](const Entry& entry) {
      if (!isPlaceholder(entry.value)) joinGroup(entry, *master, config, report);
    });
  }
}

}  // namespace ferry::conf
