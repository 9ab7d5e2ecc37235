#include "gateway/config/rule_keys.h"

#include <array>

#include "gateway/config/text.h"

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

// LSF's own keys that happen to be one letter from a rule key.
constexpr auto kLookalikes = std::to_array<std::string_view>({"HJOB_LIMIT", "PJOB_LIMIT"});

}  // namespace

bool isRuleKey(std::string_view key) { return isOneOf(key, kRuleKeys); }

std::string_view nearestRuleKey(std::string_view word) {
  if (isOneOf(upperCase(word), kLookalikes)) return {};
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
