#include "gateway/syntax/resources/requirement.h"

#include <fmt/core.h>

#include <set>
#include <tao/pegtl.hpp>
#include <utility>

#include "gateway/syntax/resources/placement_sections.h"
#include "gateway/syntax/resources/requirement_lists.h"
#include "gateway/syntax/resources/resource_words.h"
#include "gateway/syntax/resources/select.h"
#include "gateway/syntax/words.h"

namespace ferry::syntax {
namespace {

namespace peg = tao::pegtl;

// The parser never goes back over a rule that has an action: each is followed by rules that must
// match, or is guarded by a look ahead.
namespace grammar {

struct Blanks : peg::star<peg::space> {};
template <class... Rules>
struct Spaced : peg::seq<peg::seq<Rules, Blanks>...> {};
struct Word : peg::identifier {};
struct SectionAhead : peg::at<Word, Blanks, peg::one<'['>> {};

struct Number : peg::seq<peg::sor<peg::digit, peg::one<'.'>>,
                         peg::star<peg::sor<peg::identifier_other, peg::one<'.'>>>> {};
struct Name : peg::seq<peg::not_at<SectionAhead>, Word> {};
template <char Quote>
struct QuotedBy : peg::seq<peg::one<Quote>, peg::until<peg::one<Quote>>> {};
struct Quoted : peg::sor<QuotedBy<'\''>, QuotedBy<'"'>> {};
struct Unquoted : peg::plus<peg::sor<peg::identifier_other, peg::one<'.', '-'>>> {};
struct Equality : peg::sor<peg::two<'='>, peg::string<'!', '='>, peg::one<'='>> {};
struct Infix
    : peg::sor<peg::two<'&'>, peg::two<'|'>, peg::seq<peg::one<'<', '>'>, peg::opt<peg::one<'='>>>,
               peg::string<'=', '='>, peg::string<'!', '='>, peg::one<'=', '+', '-', '*', '/'>> {};
struct Prefix : peg::one<'!', '-'> {};

// After these, `n-06` is a string and not a subtraction.
struct TextResource
    : peg::sor<TAO_PEGTL_ISTRING("hname"), TAO_PEGTL_ISTRING("type"), TAO_PEGTL_ISTRING("model")> {
};
struct TextTest : peg::seq<peg::at<Spaced<TextResource, Equality, Unquoted>>,
                           Spaced<Name, Equality, Unquoted>> {};

struct Expression;
struct Open : peg::one<'('> {};
struct Close : peg::one<')'> {};
struct Group : peg::seq<Spaced<Open>, Expression, peg::must<Close>> {};
struct DefinedName : Word {};
struct DefinedEnd : peg::one<')'> {};
struct Defined : peg::seq<Spaced<TAO_PEGTL_ISTRING("defined"), peg::one<'('>>,
                          peg::must<DefinedName>, Blanks, peg::must<DefinedEnd>> {};
struct Primary : peg::sor<Group, Defined, TextTest, Number, Quoted, Name> {};
struct Operand : peg::seq<peg::star<Spaced<Prefix>>, peg::must<Primary>, Blanks> {};
struct Expression : peg::seq<Operand, peg::star<Spaced<Infix>, Operand>> {};
struct Select : Expression {};

struct Reversed : peg::one<'-'> {};
struct Key : Word {};
struct ValueText : peg::plus<peg::not_at<peg::space>, peg::not_one<':', ',', '/', '|', ']'>> {};
struct DetachedUnit : peg::seq<Blanks, peg::alpha, peg::opt<peg::one<'B', 'b'>>,
                               peg::at<Blanks, peg::one<':', ',', '/', ']'>>> {};
struct Value : peg::seq<ValueText, peg::opt<DetachedUnit>> {};
struct Method : Word {};
struct Entry : peg::seq<peg::opt<Spaced<Reversed>>, peg::must<Key>, Blanks,
                        peg::opt<Spaced<peg::one<'='>, peg::must<Value>>>,
                        peg::opt<Spaced<peg::one<'/'>, peg::must<Method>>>> {};
struct Alternative : peg::two<'|'> {};
struct Reordering : peg::one<'!'> {};
struct List
    : peg::star<peg::not_at<peg::sor<peg::one<']'>, peg::eof>>,
                peg::sor<Alternative, Reordering, Entry>, peg::opt<Spaced<peg::one<':', ','>>>> {};

struct SectionName : Word {};
struct SectionEnd : peg::one<']'> {};
template <class Body>
struct SectionOf
    : peg::seq<Spaced<SectionName, peg::one<'['>>, Body, peg::must<SectionEnd>, Blanks> {};
struct SelectAhead : peg::at<Spaced<TAO_PEGTL_ISTRING("select"), peg::one<'['>>> {};
struct PlacementAhead
    : peg::at<
          Spaced<peg::sor<TAO_PEGTL_ISTRING("affinity"), TAO_PEGTL_ISTRING("cu")>, peg::one<'['>>> {
};
struct PlacementText : peg::star<peg::not_one<']'>> {};
struct OtherSection : peg::if_then_else<PlacementAhead, SectionOf<PlacementText>, SectionOf<List>> {
};
struct Section
    : peg::seq<SectionAhead,
               peg::if_then_else<SelectAhead, SectionOf<peg::sor<peg::at<peg::one<']'>>, Select>>,
                                 OtherSection>> {};
struct BareStart : peg::not_at<peg::sor<SectionAhead, peg::eof>> {};
struct End : peg::eof {};
struct Whole : peg::seq<Blanks, peg::opt<BareStart, Select>, peg::star<Section>, peg::must<End>> {};

// What to say where a rule that must match does not.
template <class Rule>
constexpr const char* kWanted = "Expected the name of a resource";
template <>
constexpr const char* kWanted<Primary> = "Expected number, string, name or \"(\"";
template <>
constexpr const char* kWanted<Close> = "Expected an operator or \")\"";
template <>
constexpr const char* kWanted<DefinedEnd> = "Expected \")\"";
template <>
constexpr const char* kWanted<Value> = "Expected a value";
template <>
constexpr const char* kWanted<Method> = "A method is /job, /host or /task";
template <>
constexpr const char* kWanted<SectionEnd> = "Expected an operator or \"]\"";
template <>
constexpr const char* kWanted<End> = "Expected a section, such as select[...] or rusage[...]";

}  // namespace grammar

// LSF words this one differently from every other fault.
class DuplicateSection : public Error {
 public:
  using Error::Error;
};

struct Reading {
  const Dialect& dialect;
  SelectBuilder select{dialect};
  StatedRequirement requirement;
  std::set<std::string> sections;
  std::string section;  // Empty between sections.
  ListEntry entry;
  std::size_t at = 0;  // Where the latest token starts.

  void beginSection(std::string_view name) {
    const std::string lower = lowerCase(name);
    section.clear();
    if (!std::set<std::string>{"select", "order", "rusage", "span", "same", "cu", "affinity"}
             .contains(lower)) {
      throw Error("The sections are select, order, rusage, span, same, cu and affinity");
    }
    if (!sections.insert(lower).second) {
      throw DuplicateSection(fmt::format("Error near \"{}\" : duplicate section", lower));
    }
    section = lower;
  }

  // The parser calls take() with the text that a rule has matched, if the rule has an overload.
  void take(grammar::Number /*rule*/, std::string_view text) { select.number(text); }
  void take(grammar::Name /*rule*/, std::string_view text) { select.name(text); }
  void take(grammar::Unquoted /*rule*/, std::string_view text) { select.text(text); }
  void take(grammar::Quoted /*rule*/, std::string_view text) {
    select.text(text.substr(1, text.size() - 2));
  }
  void take(grammar::DefinedName /*rule*/, std::string_view text) { select.defined(text); }
  void take(grammar::Prefix /*rule*/, std::string_view text) { select.prefix(text); }
  void take(grammar::Infix /*rule*/, std::string_view text) { select.infix(text); }
  void take(grammar::Equality /*rule*/, std::string_view text) { select.infix(text); }
  void take(grammar::Open /*rule*/, std::string_view /*text*/) { select.open(); }
  void take(grammar::Close /*rule*/, std::string_view /*text*/) { select.close(); }
  void take(grammar::Select /*rule*/, std::string_view /*text*/) {
    select.finish();
    requirement.select = select.takeTerms();
  }

  void take(grammar::BareStart /*rule*/, std::string_view /*text*/) { beginSection("select"); }
  void take(grammar::SectionName /*rule*/, std::string_view text) { beginSection(text); }
  void take(grammar::SectionEnd /*rule*/, std::string_view /*text*/) { section.clear(); }

  void take(grammar::PlacementText /*rule*/, std::string_view text) {
    (section == "cu" ? readComputeUnits : readAffinity)(text, requirement);
  }

  void take(grammar::Reversed /*rule*/, std::string_view /*text*/) { entry.reversed = true; }
  void take(grammar::Key /*rule*/, std::string_view text) { entry.name = text; }
  void take(grammar::Value /*rule*/, std::string_view text) { entry.value = text; }
  void take(grammar::Method /*rule*/, std::string_view text) { entry.method = text; }
  void take(grammar::Entry /*rule*/, std::string_view /*text*/) {
    addListEntry(section, std::exchange(entry, {}), dialect, requirement);
  }
  void take(grammar::Alternative /*rule*/, std::string_view /*text*/) const {
    throw Unsupported(fmt::format("An alternative (||) in {}[]", section));
  }
  // It asks that hosts be sorted anew for each job, which Ferry always does.
  void take(grammar::Reordering /*rule*/, std::string_view /*text*/) const {
    if (section != "order") throw Error("Only order takes a '!'");
  }
};

template <class Rule>
struct Action : peg::nothing<Rule> {};

template <class Rule>
  requires requires(Reading reading) { reading.take(Rule{}, ""); }
struct Action<Rule> {
  template <class Input>
  static void apply(const Input& input, Reading& reading) {
    reading.at = static_cast<std::size_t>(input.begin() - input.input().begin());
    reading.take(Rule{}, input.string_view());
  }
};

template <class Rule>
struct Control : peg::normal<Rule> {
  template <class Input>
  [[noreturn]] static void raise(const Input& input, Reading& reading) {
    reading.at = input.byte();
    throw Error(grammar::kWanted<Rule>);
  }
};

// `2*{a} + 6*{b}` and `{a} || {b}`.
void refuseBraces(std::string_view text) {
  const std::string_view head = trim(text.substr(0, text.find('{')));
  if (text.find('{') == std::string_view::npos ||
      head.find_first_not_of("0123456789*( \t") != std::string_view::npos) {
    return;
  }
  const std::string_view after = trim(text.substr(std::min(text.find('}'), text.size() - 1) + 1));
  throw Unsupported(after.starts_with("||") ? "An alternative requirement ({...} || {...})"
                                            : "A compound requirement (n*{...} + ...)");
}

std::string placeOf(const Reading& reading, std::string_view text) {
  constexpr std::size_t kShownBytes = 24;
  const std::string_view rest = text.substr(reading.at);
  return fmt::format(
      "Error{} {}", reading.section.empty() ? "" : fmt::format(" in {} section", reading.section),
      rest.empty() ? "at the end"
                   : fmt::format("near \"{}{}\" (character {})", rest.substr(0, kShownBytes),
                                 rest.size() > kShownBytes ? "..." : "", reading.at + 1));
}

[[noreturn]] void refuseRequirement(std::string_view place, const Error& cause) {
  throw Error(fmt::format("{}: {}. Bad resource requirement syntax", place, cause.what()));
}

}  // namespace

StatedRequirement parseRequirement(std::string_view text, const Dialect& dialect) {
  checkBound("The resource requirement", text.size(), bounds::kExpressionBytes);
  Reading reading{dialect};
  peg::memory_input<peg::tracking_mode::lazy, peg::eol::lf, const char*> input(text.data(),
                                                                               text.size(), "");
  try {
    refuseBraces(text);
    peg::parse<grammar::Whole, Action, Control>(input, reading);
  } catch (const DuplicateSection&) {
    throw;
  } catch (const Unsupported& error) {
    // Some clients retry for ever unless the message has these words of LSF's.
    throw Error(
        fmt::format("{}, so it cannot be used in the resource requirement section", error.what()));
  } catch (const Error& error) {
    refuseRequirement(placeOf(reading, text), error);
  }
  return std::move(reading.requirement);
}

std::vector<SelectStep> resolveSelect(std::span<const SelectTerm> terms,
                                      const Dialect& dialect) try {
  if (terms.empty()) return {};
  SelectBuilder builder(dialect);
  for (const SelectTerm& term : terms) builder.add(term);
  return builder.finish();
} catch (const Error& error) {
  refuseRequirement("Error in select section", error);
}

std::vector<Usage> resolveUsage(std::span<const StatedUsage> stated, const Dialect& dialect) try {
  std::vector<Usage> usage;
  for (const StatedUsage& one : stated)
    usage.push_back({one.resource, amountOf(one.resource, one.amount, dialect), one.per});
  return usage;
} catch (const Error& error) {
  refuseRequirement("Error in rusage section", error);
}

}  // namespace ferry::syntax
