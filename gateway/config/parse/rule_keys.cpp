#include "gateway/config/parse/rule_keys.h"

#include <array>

#include "gateway/config/parse/key_table.h"
#include "gateway/config/parse/text.h"
#include "gateway/config/readers/unhonoured_keys.h"

namespace ferry::conf {
namespace {

// These are the keys of the rules in lsb.users and lsb.resources, whose sections have no table.
constexpr auto kOtherRuleKeys = std::to_array<std::string_view>(
    {"MAX_JOBS", "SLOTS", "JOBS", "FWD_TASKS", "FWD_SLOTS", "FWD_JOBS", "PER_USER", "QUEUES",
     "PER_QUEUE", "PROJECTS", "PER_PROJECT", "CLUSTERS", "PER_CLUSTER", "PER_HOST", "APPS",
     "PER_APP", "LIC_PROJECTS", "PER_LIC_PROJECT", "GROUP_MEMBER"});

// Every key of these sections is part of a rule.
constexpr auto kRuleSections =
    std::to_array<std::string_view>({"Peer", "Limit", "User", "UserGroup", "UserMap"});

// These keys of LSF happen to differ from a rule key by one letter.
constexpr auto kLookalikes = std::to_array<std::string_view>({"HJOB_LIMIT", "PJOB_LIMIT"});

const std::vector<std::string_view>& ruleKeys() {
  static const std::vector<std::string_view> kNames = [] {
    std::vector<std::string_view> names;
    for (const auto keysOfSection : {queueKeys, parameterKeys, gatewayKeys}) {
      for (const KeyInfo& key : keysOfSection()) {
        if (key.traits.guard == Guard::Rule) names.push_back(key.name);
      }
    }
    names.insert(names.end(), kOtherRuleKeys.begin(), kOtherRuleKeys.end());
    return names;
  }();
  return kNames;
}

bool isGuarded(std::string_view name, const std::vector<KeyInfo>& keys) {
  const auto key = std::ranges::find(keys, name, &KeyInfo::name);
  return key != keys.end() && key->traits.guard != Guard::None;
}

}  // namespace

bool isRuleKey(std::string_view key) { return isOneOf(key, ruleKeys()); }

bool mustBeWrittenOnce(std::string_view section, std::string_view key) {
  if (section == "Gateway") return isGuarded(key, gatewayKeys());
  return isOneOf(section, kRuleSections) || isRuleKey(key) || isGuarded(key, queueKeys()) ||
         isGuarded(key, parameterKeys()) || changesJobs(key);
}

bool isLookalike(std::string_view word) { return isOneOf(upperCase(word), kLookalikes); }

std::string_view nearestRuleKey(std::string_view word) {
  if (isLookalike(word)) return {};
  std::string_view nearest;
  for (const std::string_view key : ruleKeys()) {
    if (sameWord(word, key)) return key;
    if (resembles(word, key) &&
        (nearest.empty() || sameWord(word.substr(0, 1), key.substr(0, 1)))) {
      nearest = key;
    }
  }
  return nearest;
}

}  // namespace ferry::conf
