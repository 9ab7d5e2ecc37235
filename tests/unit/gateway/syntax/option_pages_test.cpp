// The manual's tables of bsub's and bmod's options, which follow option_table.cpp.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <set>

#include "gateway/syntax/submit/modification.h"
#include "gateway/syntax/submit/option_table.h"
#include "gateway/syntax/submit/submission.h"
#include "gateway/syntax/words.h"
#include "tests/support/generated_page.h"

namespace ferry::syntax {
namespace {

constexpr const char* kCommandsPage = FERRY_DOCS "/reference/commands.md";
constexpr const char* kCompatibilityPage = FERRY_DOCS "/reference/compatibility.md";

// `-a -b`, from names that may end in the marks of an OptionTable.
std::set<std::string> withDashes(std::string_view names) {
  std::set<std::string> options;
  for (const std::string& name : splitWords(names))
    options.insert("-" + name.substr(0, name.find(':')));
  return options;
}

std::string asCode(const std::set<std::string>& options) {
  if (options.empty()) return "";
  return "`" + join(std::vector(options.begin(), options.end()), " ") + "`";
}

std::string referenceRow(const SubmitOption& option) {
  constexpr std::array kScopes{"No", "Element", "Job", "Whole"};
  std::string meaning = upperCase(option.help.substr(0, 1)) + std::string(option.help.substr(1));
  std::ranges::replace(meaning, '\n', ' ');
  if (!option.manual.empty())
    meaning += fmt::format("{} {}", meaning.ends_with('.') ? "" : ".", option.manual);
  return fmt::format("| `{}`{} | {} | {} | {} |\n", option.usage,
                     option.onlyInBmod ? " (`bmod` only)" : "", meaning,
                     kScopes.at(static_cast<std::size_t>(option.bmod.scope)),
                     asCode(withDashes(option.bmod.resets)));
}

TEST(GeneratedPages, TheOptionsOfBsubAndBmod) {
  std::string table = "| Option | Meaning | `bmod` | Reset by |\n|---|---|---|---|\n";
  for (const SubmitOption& option : submitOptions()) {
    if (!option.help.empty()) table += referenceRow(option);
  }
  test::expectGenerated(kCommandsPage, "options of bsub", table);
}

TEST(GeneratedPages, TheOptionsThatBsubAndBmodDoNotUse) {
  std::set<std::string> unusedByBsub;
  std::set<std::string> unusedByBmod;
  std::set<std::string> refused = withDashes(kModifyOptions.refused);
  for (const std::string& option : withDashes(kModifyOptions.refused)) refused.erase(option + "n");
  for (const SubmitOption& option : submitOptions()) {
    const std::string name = fmt::format("-{}", option.name());
    const bool modifies = option.bmod.scope != ModifyScope::Never;
    if (option.help.empty()) unusedByBsub.insert(name);
    if (option.help.empty() && modifies) unusedByBmod.insert(name);
    if (!modifies) refused.insert(name);
  }
  test::expectGenerated(kCompatibilityPage, "unused options of bsub",
                        fmt::format("| | Options |\n|---|---|\n"
                                    "| Accepted and unused by `bsub` | {} |\n"
                                    "| Accepted and unused by `bmod` | {} |\n"
                                    "| Refused by `bmod` | {} |\n",
                                    asCode(unusedByBsub), asCode(unusedByBmod), asCode(refused)));
}

// That table is sorted by subject, so it is written by hand.
TEST(OptionPages, ListExactlyWhatBsubRefuses) {
  const std::string page = test::readFile(kCompatibilityPage);
  const std::size_t begin = page.find("| Subject | Refused by `bsub` |");
  ASSERT_NE(begin, std::string::npos);
  std::string table = page.substr(begin, page.find("\n\n", begin) - begin);
  std::ranges::replace(table, '`', ' ');
  std::set<std::string> listed;
  for (const std::string& word : splitWords(table)) {
    if (word.starts_with('-')) listed.insert(word);
  }
  EXPECT_EQ(listed, withDashes(kSubmitOptions.refused));
}

}  // namespace
}  // namespace ferry::syntax
