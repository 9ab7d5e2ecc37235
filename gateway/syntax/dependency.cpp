#include "gateway/syntax/dependency.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>
#include <tao/pegtl.hpp>
#include <utility>

#include "gateway/syntax/arrays.h"
#include "gateway/syntax/words.h"
#include "schema/bounds.h"
#include "schema/logic/job_paths.h"

namespace ferry::syntax {
namespace {

namespace rules {
using namespace tao::pegtl;  // NOLINT(google-build-using-namespace)

struct Gap : star<space> {};
template <class... Rules>
struct Token : seq<Rules..., Gap> {};

template <char Mark>
struct Quoted : if_must<one<Mark>, plus<not_one<Mark>>, one<Mark>> {};
struct List : if_must<one<'['>, star<not_one<']'>>, one<']'>> {};
struct Word : plus<not_at<space>, not_one<'(', ')', '[', '&', '|', '!', ',', '"', '\''>> {};
struct Jobs : seq<sor<Quoted<'"'>, Quoted<'\''>, Word>, opt<List, opt<one<'@'>, Word>>> {};

struct Operator : sor<string<'>', '='>, string<'<', '='>, string<'=', '='>, string<'!', '='>,
                      one<'>', '<', '='>> {};
struct Number : plus<digit> {};
struct Figure : sor<one<'*'>, seq<opt<Token<Operator>>, must<Number>>> {};
struct Function : identifier {};
struct Call : if_must<at<identifier, Gap, one<'('>>, Token<Function>, Token<one<'('>>, Token<Jobs>,
                      opt<Token<one<','>>, Token<Figure>>, one<')'>> {};
struct Term : sor<Call, Jobs> {};

struct Expression;
struct Open : one<'('> {};
struct Close : one<')'> {};
struct Primary : sor<if_must<Token<Open>, Expression, Token<Close>>, Token<Term>> {};
struct Bangs : star<Token<one<'!'>>> {};
struct Operand : seq<Bangs, must<Primary>> {};
struct AndMore : seq<Token<two<'&'>>, Operand> {};
struct Conjunction : seq<Operand, star<AndMore>> {};
struct OrMore : seq<Token<two<'|'>>, Conjunction> {};
struct Expression : seq<Conjunction, star<OrMore>> {};
struct Whole : must<Gap, Expression, eof> {};
}  // namespace rules

constexpr auto kFunctions = std::to_array<std::pair<std::string_view, ConditionTest>>(
    {{"done", ConditionTest::Done},
     {"ended", ConditionTest::Ended},
     {"started", ConditionTest::Started},
     {"exit", ConditionTest::Exit},
     {"post_done", ConditionTest::PostDone},
     {"post_err", ConditionTest::PostError},
     {"numdone", ConditionTest::CountDone},
     {"numended", ConditionTest::CountEnded},
     {"numexit", ConditionTest::CountExited},
     {"numhold", ConditionTest::CountHeld},
     {"numpend", ConditionTest::CountPending},
     {"numrun", ConditionTest::CountRunning},
     {"numstart", ConditionTest::CountStarted}});

constexpr auto kOperators =
    std::to_array<std::pair<std::string_view, Comparison>>({{"==", Comparison::Equal},
                                                            {"=", Comparison::Equal},
                                                            {"!=", Comparison::NotEqual},
                                                            {"<", Comparison::Less},
                                                            {"<=", Comparison::LessOrEqual},
                                                            {">", Comparison::Greater},
                                                            {">=", Comparison::GreaterOrEqual}});

constexpr Complaint kBadDependency{"Bad dependency expression"};

JobId idIn(std::string_view text) {
  return {parseNumber(text, std::numeric_limits<std::uint64_t>::max()).value_or(0)};
}

// Takes the origin off `12@east` or `12[3]@east`. In any other text, `@` is part of a name.
std::string takeOrigin(std::string& jobs) {
  const std::size_t at = jobs.find('@');
  if (at == std::string::npos) return "";
  std::string origin = jobs.substr(at + 1);
  if (!idIn(jobs.substr(0, jobs.find_first_of("[@"))) || !isValidClusterName(origin)) return "";
  jobs.resize(at);
  return origin;
}

class Builder {
 public:
  void take(rules::Function /*rule*/, std::string_view text) {
    const std::string name = lowerCase(text);
    const auto* found =
        std::ranges::find_if(kFunctions, [&](const auto& entry) { return entry.first == name; });
    if (found == kFunctions.end()) kBadDependency.refuse(text, "there is no such condition");
    term_.step.test = found->second;
  }

  void take(rules::Jobs /*rule*/, std::string_view text) {
    term_.text = text;
    mentions_.push_back(text);
    const bool quoted = text.front() == '"' || text.front() == '\'';
    std::string plain(text);
    if (quoted) plain.erase(plain.find(text.front(), 1), 1).erase(0, 1);
    if (!quoted) term_.origin = takeOrigin(plain);
    if (const std::size_t open = plain.find('['); open != std::string::npos) {
      if (plain.back() != ']')
        kBadDependency.refuse(text, "it does not end with its index list's ']'");
      const std::string list = plain.substr(open + 1, plain.size() - open - 2);
      term_.step.paired = trim(list) == "*";
      if (!term_.step.paired) term_.indexes = parseIndexList(list);
      plain.resize(open);
    }
    if (!quoted) term_.id = idIn(plain);
    if (term_.id) return;
    term_.nameIsPrefix = plain.ends_with('*');
    term_.name = plain.substr(0, plain.size() - (term_.nameIsPrefix ? 1 : 0));
  }

  void take(rules::Operator /*rule*/, std::string_view text) {
    term_.step.comparison = std::ranges::find_if(kOperators, [&](const auto& one) {
                              return one.first == text;
                            })->second;
  }

  void take(rules::Number /*rule*/, std::string_view text) {
    const auto number = parseNumber(text, std::numeric_limits<std::int32_t>::max());
    if (!number) kBadDependency.refuse(text, "the number is too large");
    term_.step.number = static_cast<std::int64_t>(*number);
    if (term_.step.comparison == Comparison::None) term_.step.comparison = Comparison::Equal;
  }

  void take(rules::Figure /*rule*/, std::string_view /*text*/) { hasFigure_ = true; }

  void take(rules::Term /*rule*/, std::string_view text) {
    const bool counts = term_.step.test >= ConditionTest::CountDone;
    const bool hadFigure = std::exchange(hasFigure_, false);
    if (counts && !hadFigure)
      kBadDependency.refuse(text, "a count needs a figure, such as `> 5` or `*`");
    if (!counts && hadFigure && term_.step.test != ConditionTest::Exit)
      kBadDependency.refuse(text, "only exit() and the counts take a figure");
    if (counts && (term_.step.paired || !term_.indexes.empty()))
      kBadDependency.refuse(text, "a count is of a whole array");
    steps_.push_back(std::exchange(term_, {}));
  }

  void take(rules::Open /*rule*/, std::string_view /*text*/) {
    checkBound("The dependency's nesting", negated_.size(), bounds::kExpressionDepth, "levels");
  }
  void take(rules::Bangs /*rule*/, std::string_view text) {
    negated_.push_back(std::ranges::count(text, '!') % 2 == 1);
  }
  void take(rules::Operand /*rule*/, std::string_view /*text*/) {
    if (negated_.back()) steps_.push_back({{ConditionTest::Not}});
    negated_.pop_back();
  }
  void take(rules::AndMore /*rule*/, std::string_view /*text*/) {
    steps_.push_back({{ConditionTest::And}});
  }
  void take(rules::OrMore /*rule*/, std::string_view /*text*/) {
    steps_.push_back({{ConditionTest::Or}});
  }

  std::vector<StatedStep> finish() { return std::move(steps_); }
  // For each step that names jobs, in order, the part of the parsed text that does so.
  [[nodiscard]] const std::vector<std::string_view>& mentions() const { return mentions_; }

 private:
  std::vector<StatedStep> steps_;
  std::vector<std::string_view> mentions_;
  StatedStep term_;
  bool hasFigure_ = false;
  std::vector<bool> negated_;  // For each operand that is open.
};

template <class Rule>
struct Act : tao::pegtl::nothing<Rule> {};

template <class Rule>
  requires requires(Builder builder) { builder.take(Rule{}, ""); }
struct Act<Rule> {
  template <class Input>
  static void apply(const Input& input, Builder& builder) {
    builder.take(Rule{}, input.string_view());
  }
};

Builder readDependency(std::string_view text) {
  checkBound("The dependency", text.size(), bounds::kExpressionBytes);
  Builder builder;
  try {
    tao::pegtl::parse<rules::Whole, Act>(tao::pegtl::memory_input(text, ""), builder);
  } catch (const tao::pegtl::parse_error& error) {
    const std::string_view rest = text.substr(error.positions().front().byte);
    kBadDependency.refuse(text, rest.empty()
                                    ? "it ends too soon"
                                    : fmt::format("it cannot be read from `{}` on", excerpt(rest)));
  }
  return builder;
}

}  // namespace

std::vector<StatedStep> parseDependency(std::string_view text) {
  return readDependency(text).finish();
}

std::string qualifyDependency(std::string_view text, const JobScope& scope) {
  Builder builder = readDependency(text);
  const JobRef& enclosing = scope.enclosingJob;
  if (enclosing.origin.empty() || enclosing.origin == scope.cluster) return std::string(text);
  std::string qualified;
  const auto* copied = text.begin();
  auto mention = builder.mentions().begin();
  for (const StatedStep& stated : builder.finish()) {
    if (stated.text.empty()) continue;
    const auto* end = (mention++)->end();
    if (stated.id != enclosing.id || !stated.origin.empty()) continue;
    qualified.append(std::exchange(copied, end), end).append("@" + enclosing.origin);
  }
  return qualified.append(copied, text.end());
}

}  // namespace ferry::syntax
