// The manual's lists of the fields of -o, which follow the commands' tables.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <set>
#include <string>
#include <variant>
#include <vector>

#include "gateway/commands/site/host_fields.h"
#include "gateway/commands/site/limit_reports.h"
#include "gateway/reports/job_fields.h"
#include "gateway/reports/queue_reports.h"
#include "gateway/reports/user_reports.h"
#include "gateway/syntax/words.h"
#include "tests/support/generated_page.h"

namespace ferry::test {
namespace {

template <class Item>
std::string rowOfFields(const FieldTable<Item>& table) {
  std::vector<std::string> filled;
  std::vector<std::string> empty;
  std::set<std::string> seen;
  for (const Field<Item>& field : table.fields) {
    std::vector<std::string> names = syntax::splitWords(syntax::lowerCase(field.names));
    for (std::string& name : names) {
      EXPECT_TRUE(seen.insert(name).second) << table.command << " has two fields " << name;
      name = '`' + name + '`';
    }
    const std::string aliases = syntax::join(std::span(names).subspan(1), ", ");
    (std::holds_alternative<std::monostate>(field.value) ? empty : filled)
        .push_back(names.front() + (aliases.empty() ? "" : " (" + aliases + ')'));
  }
  return fmt::format("| `{}` | {} | {} |\n", table.command, syntax::join(filled, ", "),
                     syntax::join(empty, ", "));
}

TEST(GeneratedPages, TheFieldsOfEachListing) {
  expectGenerated(FERRY_DOCS "/reference/listings.md", "fields",
                  "| Command | Fields (aliases) | Always empty |\n|---|---|---|\n" +
                      rowOfFields(jobFields()) + rowOfFields(queueStatusFields()) +
                      rowOfFields(hostUseFields()) + rowOfFields(hostSizeFields()) +
                      rowOfFields(hostLoadFields()) + rowOfFields(userFields()) +
                      rowOfFields(limitFields()) + rowOfFields(applicationFields()));
}

}  // namespace
}  // namespace ferry::test
