#include "gateway/syntax/slurm/constraint.h"

#include <fmt/core.h>

#include <algorithm>

#include "gateway/syntax/resources/resource_words.h"
#include "gateway/syntax/words.h"
#include "schema/bounds.h"
#include "schema/logic/abilities.h"
#include "schema/logic/host_list.h"

namespace ferry::syntax {
namespace {

// Slurm gives `&` and `|` the same precedence, and reads them from left to right.
class ConstraintReader {
 public:
  explicit ConstraintReader(std::string_view text) : rest_(text) {}

  StatedRequirement read() && {
    readList(0);
    if (rest_.starts_with('*')) throw Unsupported("A count of nodes in a constraint");
    if (!rest_.empty()) refuseRest();
    return std::move(stated_);
  }

 private:
  [[noreturn]] void refuseRest() const {
    throw Error(fmt::format("Invalid feature specification at {}",
                            rest_.empty() ? "its end" : excerpt(rest_)));
  }

  bool take(std::string_view symbols) {
    rest_ = trim(rest_);
    if (rest_.empty() || symbols.find(rest_.front()) == kNowhere) return false;
    rest_.remove_prefix(1);
    return true;
  }

  void readList(std::size_t depth) {
    readOperand(depth);
    for (bool either = take("|"); either || take("&,"); either = take("|")) {
      readOperand(depth);
      stated_.select.push_back({either ? Operation::Or : Operation::And});
    }
  }

  void readOperand(std::size_t depth) {
    checkBound("The nesting", depth, bounds::kExpressionDepth, "levels");
    const std::size_t first = stated_.select.size();
    if (take("!")) {
      readOperand(depth + 1);
      stated_.select.push_back({Operation::Not});
    } else if (take("(")) {
      readList(depth + 1);
      if (!take(")")) refuseRest();
    } else if (take("[")) {
      readList(depth + 1);
      if (rest_.starts_with('*')) throw Unsupported("A count of nodes in a constraint");
      if (!take("]")) refuseRest();
      for (std::size_t term = first; term < stated_.select.size(); ++term) {
        const std::string& feature = stated_.select[term].text;
        if (!feature.empty()) stated_.same.push_back(feature);
      }
    } else {
      readFeature();
    }
  }

  void readFeature() {
    const std::string_view name = rest_.substr(0, rest_.find_first_of("&|,()[]* \t"));
    if (!isPlainName(name)) refuseRest();
    if (isBuiltInResource(mainName(name)))
      throw Error(fmt::format("{} is the name of a built-in resource, so no feature has it", name));
    stated_.select.push_back({Operation::Name, {}, std::string(name)});
    rest_.remove_prefix(name.size());
  }

  std::string_view rest_;
  StatedRequirement stated_;
};

}  // namespace

StatedRequirement parseSlurmConstraint(std::string_view text) {
  checkBound("The constraint", text.size(), bounds::kExpressionBytes);
  return trim(text).empty() ? StatedRequirement() : ConstraintReader(text).read();
}

std::vector<std::string> parseSlurmHosts(std::string_view text) {
  constexpr std::size_t kMostHosts = 2000;
  checkBound("The list", text.size(), bounds::kExpressionBytes);
  if (text.find('/') != kNowhere) throw Unsupported("A file of host names");
  std::vector<std::string> hosts;
  for (const std::string& list : splitWords(text)) {
    const std::vector<std::string> more = expandHostList(list);
    checkBound("The list", hosts.size() + more.size(), kMostHosts, "hosts");
    // Reading stops at a malformed part, which then shows in a last name that is not the list's.
    const bool whole = expandHostList(list + ",z").size() == more.size() + 1;
    if (!whole || !std::ranges::all_of(more, isPlainName))
      throw Error("Invalid node name specified; write a list as n[01-04],login");
    hosts.insert(hosts.end(), more.begin(), more.end());
  }
  sortHosts(hosts);
  hosts.erase(std::unique(hosts.begin(), hosts.end()), hosts.end());
  return hosts;
}

StatedRequirement parseSlurmExclusion(std::string_view text) {
  StatedRequirement stated;
  for (const std::string& host : parseSlurmHosts(text)) {
    const bool isFirst = stated.select.empty();
    stated.select.insert(
        stated.select.end(),
        {{Operation::Name, {}, "hname"}, {Operation::Text, {}, host}, {Operation::NotEqual}});
    if (!isFirst) stated.select.push_back({Operation::And});
  }
  return stated;
}

}  // namespace ferry::syntax
