#include "gateway/config/readers/policy_keys.h"

#include <fmt/core.h>

#include "gateway/config/parse/text.h"
#include "gateway/config/readers/policy_values.h"
#include "gateway/syntax/words.h"

namespace ferry::conf {
namespace {

// `show` is told of each key that has a value.
void readFactors(Fields& fields, ShareFactors& factors, const Fields::Use& show) {
  const auto read = [&](std::string_view key, auto& factor) {
    fields.read(key, [&](const Entry& entry) {
      factor = parseFactor(entry.value);
      show(entry);
    });
  };
  read("CPU_TIME_FACTOR", factors.cpuTime);
  read("RUN_TIME_FACTOR", factors.runTime);
  read("RUN_JOB_FACTOR", factors.slots);
  read("FWD_JOB_FACTOR", factors.forwardedSlots);
  read("HIST_HOURS", factors.historyHours);
}

std::vector<syntax::Window> readWindows(const Entry& entry, Report& report) try {
  syntax::Windows parsed = syntax::parseWindows(entry.value);
  if (!parsed.zone.empty()) {
    report.warn(entry.place,
                fmt::format("{}: zone {} is ignored; times are the gateway's local time", entry.key,
                            shown(parsed.zone)));
  }
  return std::move(parsed.windows);
} catch (const syntax::Error& error) {
  throw BadValue(printable(error.what()));
}

void checkFormula(const Entry& entry, const QueuePolicy& policy, const Config& config,
                  Report& report) {
  const auto needs = [&](Factor factor, bool met, std::string_view what) {
    if (met || (*policy.aps)[factor].weight == 0) return;
    report.warn(entry.place, fmt::format("APS_PRIORITY: {} counts as 0 without {}",
                                         kFactorNames.at(static_cast<std::size_t>(factor)), what));
  };
  needs(Factor::FairShare, !policy.shares.empty(), "FAIRSHARE");
  needs(Factor::JobPriority, config.policy.maxUserPriority > 0, "MAX_USER_PRIORITY in lsb.params");
}

// As in LSF, what cannot be part of the group is left out with a warning.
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

ClusterPolicy readClusterPolicy(Fields& fields) {
  ClusterPolicy policy;
  fields.set("MAX_USER_PRIORITY", policy.maxUserPriority,
             [](std::string_view text) { return parseNumber(text, 1); });
  readFactors(fields, policy.factors, [](const Entry&) {});
  // LSF also has 0 and milliseconds, and files with those must go on loading.
  fields.readOrWarn("JOB_SCHEDULING_INTERVAL", "it is ignored", [&](const Entry& entry) {
    policy.cycle = Seconds(parseNumber(entry.value, 1));
  });
  fields.read("ALLOCATION_PLANNER", [&](const Entry& entry) { parsePlanner(entry.value, policy); });
  fields.readOrWarn("ALLOCATION_PLANNER", "that part is ignored", [](const Entry& entry) {
    if (upperCase(entry.value).find("MAX_TIME") != std::string::npos)
      throw BadValue("a pass has a small fixed budget in place of MAX_TIME");
  });
  fields.set("PLAN", policy.plan, parsePlan);
  return policy;
}

void readQueuePolicy(Fields& fields, QueueConfig& queue, const Config& config, Report& report) {
  QueuePolicy& policy = queue.policy;
  const Fields::Use show = [&](const Entry& entry) {
    queue.resources.settings.push_back({entry.key, entry.value});
  };
  const auto read = [&](std::string_view key, const Fields::Use& use) {
    fields.read(key, [&](const Entry& entry) {
      if (isPlaceholder(entry.value)) return;
      use(entry);
      show(entry);
    });
  };
  const auto needsPlanner = [&](const Entry& entry) {
    if (!config.policy.planner)
      report.warn(entry.place, entry.key + " is ignored without ALLOCATION_PLANNER in lsb.params");
    return config.policy.planner;
  };
  policy.factors = config.policy.factors;
  readFactors(fields, policy.factors, show);
  read("FAIRSHARE", [&](const Entry& entry) { policy.shares = parseFairShare(entry.value); });
  read("APS_PRIORITY", [&](const Entry& entry) {
    policy.aps = parseAps(entry.value);
    checkFormula(entry, policy, config, report);
  });
  read("QUEUE_GROUP", [](const Entry&) {});
  read("DISPATCH_WINDOW",
       [&](const Entry& entry) { policy.dispatchWindows = readWindows(entry, report); });
  read("RUN_WINDOW", [&](const Entry& entry) { policy.runWindows = readWindows(entry, report); });
  read("PLAN", [&](const Entry& entry) {
    policy.plan = parsePlan(entry.value);
    if (policy.plan->on) needsPlanner(entry);
  });
  read("EXTENDABLE_RUNLIMIT", [&](const Entry& entry) {
    const ExtendableLimit limit = parseExtendable(entry.value);
    if (!config.adapter.extendsRunLimits) {
      report.error(entry.place, fmt::format("{}: Ferry cannot extend a limit in {}; remove the key",
                                            entry.key, config.adapter.title));
    } else if (needsPlanner(entry)) {
      policy.extendable = limit;
    }
  });
  for (const std::string_view key : {"SLOT_RESERVE", "RESOURCE_RESERVE"}) {
    fields.read(key, [&](const Entry& entry) {
      report.warn(entry.place, fmt::format("{} is ignored; {} keep room for a job that waits", key,
                                           config.policy.planner ? "the plans of PLAN"
                                                                 : "ALLOCATION_PLANNER and PLAN"));
    });
  }
}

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
