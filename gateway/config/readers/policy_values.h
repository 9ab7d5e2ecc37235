// The values of the keys on priority, fair share and planning. Each parser throws BadValue.
#pragma once

#include "gateway/config/parse/values.h"

namespace ferry::conf {

// A clause is `WORD[text]`. The word is kept in upper case.
struct Clause {
  std::string word;
  std::string_view text;
};
std::vector<Clause> parseClauses(std::string_view text);

// A pair is `[name, value]`.
struct Pair {
  std::string_view name;
  std::string_view value;
};
std::vector<Pair> parsePairs(std::string_view text);

// Parses a number from 0 to a billion, with or without a fraction.
double parseFactor(std::string_view text);
// Parses a number that ends in s, m or h. With no suffix, its unit is `bareUnit`.
Seconds parseDuration(std::string_view text, Seconds bareUnit);

ApsFormula parseAps(std::string_view text);
// Parses `[name, shares] ...`.
std::vector<Share> parseShares(std::string_view text);
// Parses `USER_SHARES[...]`.
std::vector<Share> parseFairShare(std::string_view text);
PlanRule parsePlan(std::string_view text);
void parsePlanner(std::string_view text, ClusterPolicy& policy);
ExtendableLimit parseExtendable(std::string_view text);

}  // namespace ferry::conf
