#include "gateway/config/readers/policy_values.h"

#include <fmt/core.h>

#include <cmath>

#include "gateway/config/parse/text.h"
#include "gateway/syntax/words.h"

namespace ferry::conf {
namespace {

constexpr double kLargest = 1e9;
constexpr Seconds kMinute{60};

// Takes `[...]` off the front of the text, and returns what is inside.
std::string_view takeBracketed(std::string_view& text) {
  if (!text.starts_with('[')) throw BadValue(fmt::format("a [ is missing before {}", shown(text)));
  const std::optional<std::size_t> length = bracketedLength(text);
  if (!length) throw BadValue(fmt::format("a ] is missing in {}", shown(text)));
  const std::string_view inner = trim(text.substr(1, *length - 2));
  text = trim(text.substr(*length));
  return inner;
}

[[noreturn]] void refuseClause(const Clause& clause, std::string_view known) {
  throw BadValue(fmt::format("{} is not one of {}", shown(clause.word), known));
}

double parseNonZero(std::string_view text) {
  const bool negative = text.starts_with('-');
  const double size = parseFactor(text.substr(negative || text.starts_with('+') ? 1 : 0));
  if (size == 0) throw BadValue("a weight or limit cannot be 0; leave the factor out");
  return negative ? -size : size;
}

Seconds parsePositive(const Clause& clause) {
  const Seconds time = parseDuration(clause.text, kMinute);
  if (time == Seconds(0)) throw BadValue(fmt::format("{} cannot be 0", clause.word));
  return time;
}

Factor parseFactorName(std::string_view text) {
  const auto* found = std::ranges::find(kFactorNames, upperCase(text));
  if (found != kFactorNames.end()) return static_cast<Factor>(found - kFactorNames.begin());
  throw BadValue(fmt::format(
      "{} is not one of FS, RSRC, PROC, MEM, SWAP, WORK, JPRIORITY, QPRIORITY, APP, USER and UG",
      shown(text)));
}

void weighParents(ApsFormula& formula) {
  FactorRule* parent = nullptr;
  for (FactorRule& rule : formula.rules) {
    if (&rule == &formula[Factor::Resources] || &rule == &formula[Factor::Work]) {
      parent = &rule;
    } else if (parent != nullptr && parent->weight == 0 && rule.weight != 0) {
      parent->weight = 1;
    }
  }
}

Share parseShare(const Pair& pair) {
  Share share{.shares = parseNumber(pair.value, 1)};
  if (sameWord(pair.name, "default")) return {Share::For::EachOther, "default", share.shares};
  if (sameWord(pair.name, "others")) return {Share::For::AllOthers, "others", share.shares};
  std::string_view name = pair.name;
  if (name.ends_with('@')) {
    share.holder = Share::For::EachMember;
    name.remove_suffix(1);
  }
  share.name = parseName(withoutSlash(name)) + (name.ends_with('/') ? "/" : "");
  return share;
}

bool hasClauses(std::string_view text) { return text.find('[') != std::string_view::npos; }

}  // namespace

std::vector<Clause> parseClauses(std::string_view text) {
  std::vector<Clause> clauses;
  for (text = trim(text); !text.empty();) {
    const std::size_t open = text.find('[');
    const std::string word = upperCase(trim(text.substr(0, open)));
    if (open == std::string_view::npos || word.empty())
      throw BadValue(fmt::format("{} is not of the form WORD[...]", shown(text)));
    if (std::ranges::count(clauses, word, &Clause::word) > 0)
      throw BadValue(fmt::format("{} is given twice", shown(word)));
    if (clauses.size() == bounds::kListEntries) throw BadValue("it has too many parts");
    text.remove_prefix(open);
    clauses.push_back({word, takeBracketed(text)});
  }
  return clauses;
}

std::vector<Pair> parsePairs(std::string_view text) {
  std::vector<Pair> pairs;
  std::set<std::string_view> names;
  for (text = trim(text); !text.empty();) {
    const std::string_view inner = takeBracketed(text);
    const std::size_t comma = inner.find(',');
    if (comma == std::string_view::npos)
      throw BadValue(fmt::format("{} is not of the form [name, value]", shown(inner)));
    pairs.push_back({trim(inner.substr(0, comma)), trim(inner.substr(comma + 1))});
    if (!names.insert(pairs.back().name).second)
      throw BadValue(fmt::format("{} is given twice", shown(pairs.back().name)));
  }
  if (pairs.empty()) throw BadValue("the list is empty; write [name, value]");
  return pairs;
}

double parseFactor(std::string_view text) {
  const std::optional<double> number = syntax::parseDecimal(text);
  if (!number || *number > kLargest)
    throw BadValue(fmt::format("{} is not a number from 0 to {:.0f}", shown(text), kLargest));
  return *number;
}

Seconds parseDuration(std::string_view text, Seconds bareUnit) {
  const std::size_t digits = std::min(text.size(), text.find_first_not_of("0123456789."));
  const std::string suffix = upperCase(trim(text.substr(digits)));
  Seconds unit = suffix.empty() ? bareUnit : Seconds(0);
  if (suffix == "S") unit = Seconds(1);
  if (suffix == "M") unit = kMinute;
  if (suffix == "H") unit = std::chrono::hours(1);
  const double seconds =
      syntax::parseDecimal(text.substr(0, digits)).value_or(-1) * static_cast<double>(unit.count());
  if (unit == Seconds(0) || seconds < 0 || seconds > kLargest)
    throw BadValue(
        fmt::format("{} is not a time such as 30s, 10m or 2h, of at most 30 years", shown(text)));
  return Seconds(std::llround(seconds));
}

ApsFormula parseAps(std::string_view text) {
  ApsFormula formula;
  for (const Clause& clause : parseClauses(text)) {
    if (clause.word != "WEIGHT" && clause.word != "LIMIT" && clause.word != "GRACE_PERIOD")
      refuseClause(clause, "WEIGHT, LIMIT and GRACE_PERIOD");
    for (const auto& [name, value] : parsePairs(clause.text)) {
      FactorRule& rule = formula[parseFactorName(name)];
      if (clause.word == "WEIGHT") rule.weight = parseNonZero(value);
      if (clause.word == "LIMIT") rule.limit = std::abs(parseNonZero(value));
      if (clause.word == "GRACE_PERIOD") rule.grace = parseDuration(value, std::chrono::hours(1));
    }
  }
  if (std::ranges::all_of(formula.rules, [](const FactorRule& rule) { return rule.weight == 0; }))
    throw BadValue("there is no WEIGHT");
  weighParents(formula);
  return formula;
}

std::vector<Share> parseShares(std::string_view text) {
  std::vector<Share> shares;
  for (const Pair& pair : parsePairs(unwrap(text, '(', ')'))) shares.push_back(parseShare(pair));
  return shares;
}

std::vector<Share> parseFairShare(std::string_view text) {
  const std::vector<Clause> clauses = parseClauses(text);
  if (clauses.size() != 1 || clauses.front().word != "USER_SHARES")
    throw BadValue(
        fmt::format("{} is not of the form USER_SHARES[[name, shares] ...]", shown(text)));
  return parseShares(clauses.front().text);
}

PlanRule parsePlan(std::string_view text) {
  if (!hasClauses(text)) return {.on = parseYesNo(text)};
  PlanRule rule{.on = true};
  for (const Clause& clause : parseClauses(text)) {
    if (clause.word == "DELAY") {
      rule.delay = parseDuration(clause.text, kMinute);
    } else if (clause.word == "MAX_JOBS") {
      rule.maxJobs = parseNumber(clause.text, 1);
    } else if (clause.word == "RSCHED_TIME") {
      // The value is unused, since plans are remade whenever the free room changes.
      parseNumber(clause.text);
    } else {
      refuseClause(clause, "DELAY, MAX_JOBS and RSCHED_TIME");
    }
  }
  return rule;
}

void parsePlanner(std::string_view text, ClusterPolicy& policy) {
  policy.planner = hasClauses(text) || parseYesNo(text);
  for (const Clause& clause : parseClauses(hasClauses(text) ? text : "")) {
    if (clause.word != "WINDOW" && clause.word != "MAX_TIME")
      refuseClause(clause, "WINDOW and MAX_TIME");
    const Seconds time = parsePositive(clause);
    if (clause.word == "WINDOW") policy.horizon = time;
  }
}

ExtendableLimit parseExtendable(std::string_view text) {
  ExtendableLimit limit;
  for (const Clause& clause : parseClauses(text)) {
    if (clause.word == "BASE") {
      limit.base = parsePositive(clause);
    } else if (clause.word == "INCREMENT") {
      limit.increment = parsePositive(clause);
    } else if (clause.word == "GRACE") {
      limit.grace = parseDuration(clause.text, kMinute);
    } else if (clause.word == "REQUEUE") {
      limit.requeues = parseYesNo(clause.text);
    } else {
      refuseClause(clause, "BASE, INCREMENT, GRACE and REQUEUE");
    }
  }
  if (limit.base == Seconds(0) || limit.increment == Seconds(0))
    throw BadValue("it needs BASE and INCREMENT");
  return limit;
}

}  // namespace ferry::conf
