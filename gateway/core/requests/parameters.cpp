#include "gateway/core/requests/parameters.h"

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <string_view>

#include "gateway/syntax/words.h"

namespace ferry {
namespace {

using std::to_string;

// How LSF shows that there is no bound.
constexpr const char* kNoBound = "2147483647";

// Rows of lsb.users have the same keywords, and name their users.
std::string clusterCap(const Config& config, std::string_view keyword) {
  const auto found = std::ranges::find_if(config.limits, [&](const LimitConfig& limit) {
    return limit.keyword == keyword && limit.users.names.all && !limit.users.each;
  });
  return found == config.limits.end() ? kNoBound : to_string(found->max);
}

}  // namespace

SettingList describeParameters(const Config& config) {
  const ClusterPolicy& policy = config.policy;
  const ShareFactors& factors = policy.factors;
  const auto number = [](double value) { return fmt::format("{}", value); };
  return {{{"DEFAULT_QUEUE", syntax::join(config.defaultQueues, " ")},
           {"DEFAULT_PROJECT", config.defaultProject},
           {"CLEAN_PERIOD", to_string(config.cleanPeriod.count())},
           {"JOB_TERMINATE_INTERVAL", to_string(config.terminateInterval.count())},
           {"MBD_SLEEP_TIME", to_string(config.turnLength.count())},
           {"SUB_TRY_INTERVAL", to_string(config.submitRetryInterval.count())},
           {"EGROUP_UPDATE_INTERVAL", to_string(config.groupUpdateInterval.count()) + "s"},
           {"MAX_JOB_ARRAY_SIZE", to_string(config.maxArraySize)},
           {"JOB_DEP_LAST_SUB", config.dependsOnLatest ? "1" : "0"},
           {"MAX_PREEXEC_RETRY", to_string(config.preExecRetries)},
           {"MAX_JOB_REQUEUE", config.maxRequeues == 0 ? kNoBound : to_string(config.maxRequeues)},
           {"MAX_PEND_JOBS", clusterCap(config, "MAX_PEND_JOBS")},
           {"MAX_PEND_SLOTS", clusterCap(config, "MAX_PEND_SLOTS")},
           {"RESOURCE_RESERVE_PER_TASK", config.resources.defaultMethod == Per::Task ? "Y" : "N"},
           {"MAX_USER_PRIORITY", to_string(policy.maxUserPriority)},
           {"CPU_TIME_FACTOR", number(factors.cpuTime)},
           {"RUN_TIME_FACTOR", number(factors.runTime)},
           {"RUN_JOB_FACTOR", number(factors.slots)},
           {"FWD_JOB_FACTOR", number(factors.forwardedSlots.value_or(factors.slots))},
           {"HIST_HOURS", number(factors.historyHours)},
           {"JOB_SCHEDULING_INTERVAL", to_string(policy.cycle.count())},
           {"ALLOCATION_PLANNER", policy.planner ? "Y" : "N"}}};
}

}  // namespace ferry
