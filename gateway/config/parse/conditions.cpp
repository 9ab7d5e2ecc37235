#include "gateway/config/parse/conditions.h"

#include <fmt/core.h>

#include "gateway/config/parse/text.h"
#include "gateway/syntax/words.h"
#include "schema/bounds.h"

namespace ferry::conf {
namespace {

class ConditionParser {
 public:
  explicit ConditionParser(std::string_view text) : rest_(trim(text)) {}

  Week whole() {
    const Week week = either(0);
    if (!rest_.empty()) refuse("&&, || or the end");
    return week;
  }

 private:
  [[noreturn]] void refuse(std::string_view wanted) const {
    throw syntax::Error(fmt::format("{} should come {}", wanted,
                                    rest_.empty() ? "at the end" : "before " + shown(rest_)));
  }

  bool take(std::string_view word) {
    if (!sameWord(rest_.substr(0, word.size()), word)) return false;
    rest_ = trim(rest_.substr(word.size()));
    return true;
  }

  Week either(std::size_t depth) {
    Week week = both(depth);
    while (take("||")) week |= both(depth);
    return week;
  }

  Week both(std::size_t depth) {
    Week week = one(depth);
    while (take("&&")) week &= one(depth);
    return week;
  }

  Week one(std::size_t depth) {
    syntax::checkBound("The condition", depth, bounds::kExpressionDepth, "levels");
    if (take("!")) return ~one(depth + 1);
    const bool nested = take("(");
    if (!nested && !(take("time") && take("("))) refuse("time(...)");
    const Week week = nested ? either(depth + 1) : windows();
    if (!take(")")) refuse("a )");
    return week;
  }

  Week windows() {
    const std::string_view text = rest_.substr(0, rest_.find(')'));
    rest_.remove_prefix(text.size());
    const syntax::Windows parsed = syntax::parseWindows(text);
    if (!parsed.zone.empty())
      throw syntax::Error(
          fmt::format("leave zone {} out; times are the gateway's local time", shown(parsed.zone)));
    Week week;
    for (std::size_t minute = 0; minute < week.size(); ++minute)
      week[minute] = syntax::isOpen(parsed.windows, std::chrono::minutes(minute));
    return week;
  }

  std::string_view rest_;
};

}  // namespace

Week parseCondition(std::string_view text) {
  syntax::checkBound("The condition", text.size(), bounds::kNameBytes);
  return ConditionParser(text).whole();
}

}  // namespace ferry::conf
