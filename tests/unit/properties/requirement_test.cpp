// A requirement's text is what an LSF back end is given, so it must mean what the job did.
#include "gateway/syntax/resources/requirement.h"

#include <array>

#include "schema/logic/requirement_text.h"
#include "tests/unit/properties/property.h"

namespace ferry::test {
namespace {

template <std::size_t Count>
std::string oneOf(Choices& choices, const char* const (&words)[Count]) {
  return words[choices.below(Count)];
}

std::string anyNumber(Choices& choices) { return oneOf(choices, {"0", "2", "0.25", "40000"}); }

std::string anySum(Choices& choices, int depth) {
  if (depth == 0 || choices.oneIn(2)) {
    return choices.oneIn(2) ? anyNumber(choices) : oneOf(choices, {"ncpus", "ut", "-slots"});
  }
  return "(" + anySum(choices, depth - 1) + oneOf(choices, {"+", "-", "*", "/"}) +
         anySum(choices, depth - 1) + ")";
}

std::string anyTest(Choices& choices) {
  const std::string compare = oneOf(choices, {"<", "<=", ">", ">=", "==", "!="});
  const std::array tests{
      oneOf(choices, {"bigmem", "Mem24", "defined(x)", "hname!='n-06'", "type==local", "model=X"}),
      oneOf(choices, {"mem", "maxmem/2", "swp+mem", "tmp"}) + compare + anyNumber(choices) +
          oneOf(choices, {"", "GB", "M*ncpus"}),
      anySum(choices, 3) + compare + anySum(choices, 3)};
  return choices.among(tests);
}

// It leans left, as a chain of one operator does when it is read.
std::string anySelect(Choices& choices, int depth) {
  if (depth == 0 || choices.oneIn(3)) return anyTest(choices);
  return "(" + anySelect(choices, depth - 1) + ")" + oneOf(choices, {"&&", "||"}) + "!(" +
         anySelect(choices, depth - 1) + ")";
}

Requirement read(const std::string& text, std::uint64_t unitBytes) {
  const auto unit = static_cast<double>(unitBytes);
  const syntax::Dialect dialect{unit, unit, "X86_64"};
  const StatedRequirement stated = syntax::parseRequirement(text, dialect);
  return {syntax::resolveSelect(stated.select, dialect), stated.order, stated.same,
          syntax::resolveUsage(stated.usage, dialect), stated.span.value_or(Span())};
}

TEST(Requirements, MeanTheSameWhenWrittenOutInAnotherUnit) {
  forAll([](Choices& choices) {
    constexpr std::array<std::uint64_t, 2> kUnits{bounds::kMiB, 1024 * bounds::kMiB};
    const std::string text = anySelect(choices, 3) + oneOf(choices, {"", " order[-mem:ut]"}) +
                             " rusage[mem=" + anyNumber(choices) +
                             oneOf(choices, {"", "/job", "/host", "G/task"}) +
                             ":tmp=" + anyNumber(choices) + "]" +
                             oneOf(choices, {"", "span[hosts=1]", "span[ptile=!]", "span[block=2]",
                                             "span[stripe]", "same[type]"});
    const Requirement first = read(text, choices.among(kUnits));
    const std::uint64_t unit = choices.oneIn(2) ? bounds::kKiB : choices.among(kUnits);
    const std::string written = requirementText(first, {.unitBytes = unit});
    require(read(written, unit) == first, text + " was written as " + written);
  });
}

}  // namespace
}  // namespace ferry::test
