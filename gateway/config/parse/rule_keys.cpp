#include "gateway/config/parse/rule_keys.h"

#include <array>

#include "gateway/config/parse/text.h"
#include "gateway/config/readers/unhonoured_keys.h"

namespace ferry::conf {
namespace {

constexpr auto kRuleKeys = std::to_array<std::string_view>(
    {"QUEUE_NAME",    "USERS",          "HOSTS",           "FWD_USERS",
     "SNDJOBS_TO",    "RCVJOBS_FROM",   "IMPT_JOBBKLG",    "IMPT_TASKBKLG",
     "IMPT_SLOTBKLG", "QJOB_LIMIT",     "UJOB_LIMIT",      "MAX_JOBS",
     "MAX_PEND_JOBS", "MAX_PEND_SLOTS", "SLOTS",           "JOBS",
     "FWD_TASKS",     "FWD_SLOTS",      "FWD_JOBS",        "PER_USER",
     "QUEUES",        "PER_QUEUE",      "PROJECTS",        "PER_PROJECT",
     "CLUSTERS",      "PER_CLUSTER",    "PER_HOST",        "APPS",
     "PER_APP",       "LIC_PROJECTS",   "PER_LIC_PROJECT", "GROUP_MEMBER",
     "MIN_UID"});

// Every key of these sections is part of a rule.
constexpr auto kRuleSections =
    std::to_array<std::string_view>({"Peer", "Limit", "User", "UserGroup", "UserMap"});

// The keys of queues, applications and lsb.params that limit or route jobs, besides kRuleKeys.
constexpr auto kOtherLimitsAndRoutes = std::to_array<std::string_view>(
    {"RUNLIMIT", "CPULIMIT", "MEMLIMIT", "RES_REQ", "GPU_REQ", "RESRSV_LIMIT", "EXCLUSIVE",
     "INTERACTIVE", "DISPATCH_WINDOW", "RUN_WINDOW", "MAX_RSCHED_TIME", "PORTABLE_JOBS",
     "BACKEND_QUEUE", "BACKEND_OPTIONS", "DEFAULT_QUEUE", "DEFAULT_APPLICATION",
     "MAX_JOB_ARRAY_SIZE"});

// LSF's own keys that happen to be one letter from a rule key.
constexpr auto kLookalikes = std::to_array<std::string_view>({"HJOB_LIMIT", "PJOB_LIMIT"});

}  // namespace

bool isRuleKey(std::string_view key) { return isOneOf(key, kRuleKeys); }

bool mustBeWrittenOnce(std::string_view section, std::string_view key) {
  if (section == "Gateway") return key == "ADMINS" || key == "MIN_UID";
  return isOneOf(section, kRuleSections) || isRuleKey(key) || isOneOf(key, kOtherLimitsAndRoutes) ||
         changesJobs(key);
}

bool isLookalike(std::string_view word) { return isOneOf(upperCase(word), kLookalikes); }

std::string_view nearestRuleKey(std::string_view word) {
  if (isLookalike(word)) return {};
  std::string_view nearest;
  for (const std::string_view key : kRuleKeys) {
    if (sameWord(word, key)) return key;
    if (resembles(word, key) &&
        (nearest.empty() || sameWord(word.substr(0, 1), key.substr(0, 1)))) {
      nearest = key;
    }
  }
  return nearest;
}

}  // namespace ferry::conf
