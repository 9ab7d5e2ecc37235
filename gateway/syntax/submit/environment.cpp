#include "gateway/syntax/submit/environment.h"

#include <map>

#include "gateway/syntax/words.h"
#include "schema/bounds.h"
#include "schema/logic/access_tokens.h"

namespace ferry::syntax {
namespace {

using Kind = EnvironmentRule::Kind;
using Variables = std::map<std::string_view, std::string_view>;

constexpr Complaint kBadEnvironment{"Bad argument for option -env"};

// Consumes a value and the comma after it.
std::string_view takeValue(std::string_view& text) {
  if (!text.starts_with('\'') && !text.starts_with('"')) return trim(takeUntil(text, ','));
  const std::string_view quoted = text;
  const std::size_t close = quoted.find(quoted.front(), 1);
  if (close == std::string_view::npos) kBadEnvironment.refuse(quoted, "a quote is not closed");
  text.remove_prefix(close + 1);
  if (!trim(takeUntil(text, ',')).empty())
    kBadEnvironment.refuse(quoted, "a comma must follow the closing quote");
  return quoted.substr(1, close - 1);
}

EnvironmentRule takeRule(std::string_view& text) {
  const std::string_view whole = text;
  const std::size_t end = text.find_first_of(",=");
  const bool sets = end != std::string_view::npos && text[end] == '=';
  std::string_view name = trim(takeUntil(text, sets ? '=' : ','));
  EnvironmentRule rule{.kind = Kind::Copy};
  if (sets) {
    text = trim(text);
    rule = {.kind = Kind::Set, .value = std::string(takeValue(text))};
  } else if (name.starts_with('~')) {
    name.remove_prefix(1);
    rule.kind = Kind::Drop;
  } else if (upperCase(name) == "ALL") {
    rule.kind = Kind::All;
  } else if (upperCase(name) == "NONE") {
    rule.kind = Kind::None;
  }
  if (name.empty() || name.find_first_of(" \t\r\n'\"~") != std::string_view::npos) {
    kBadEnvironment.refuse(whole,
                           "expected all, none, NAME, ~NAME or NAME=value, with commas between");
  }
  rule.name = name;
  return rule;
}

Variables applyRules(std::span<const EnvironmentRule> rules, const Variables& available) {
  Variables chosen;
  bool tookAll = false;
  for (const EnvironmentRule& rule : rules) {
    switch (rule.kind) {
      case Kind::All:
        chosen.insert(available.begin(), available.end());
        tookAll = true;
        break;
      case Kind::None:
        chosen.clear();
        break;
      case Kind::Drop:
        if (!tookAll) kBadEnvironment.refuse("~" + rule.name, "~ needs the word all before it");
        chosen.erase(rule.name);
        break;
      case Kind::Copy:
        if (available.contains(rule.name)) chosen[rule.name] = available.at(rule.name);
        break;
      case Kind::Set:
        chosen[rule.name] = rule.value;
        break;
    }
  }
  return chosen;
}

}  // namespace

std::vector<EnvironmentRule> parseEnvironmentRules(std::string_view text) {
  std::vector<EnvironmentRule> rules;
  do {
    rules.push_back(takeRule(text));
  } while (!trim(text).empty());
  return rules;
}

std::string buildEnvironment(std::span<const EnvironmentRule> rules,
                             std::span<const std::string_view> inherited) {
  Variables variables;
  for (std::string_view entry : inherited) {
    if (entry.starts_with('=') || entry.find('=') == std::string_view::npos) continue;
    if (containsAccessToken(entry)) continue;
    const std::string_view name = takeUntil(entry, '=');
    variables.emplace(name, entry);
  }
  if (!rules.empty()) variables = applyRules(rules, variables);
  std::string bytes;
  for (const auto& [name, value] : variables) {
    bytes.append(name).append("=").append(value).push_back('\0');
  }
  checkBound("The environment", bytes.size(), bounds::kEnvironmentBytes);
  return bytes;
}

}  // namespace ferry::syntax
