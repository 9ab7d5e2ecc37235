#include "gateway/reports/slurm/accounting_listing.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstddef>
#include <cstdlib>

#include "gateway/syntax/suggestion.h"
#include "gateway/syntax/words.h"
#include "platform/text.h"

namespace ferry {
namespace {

const AccountingField& findAccountingField(const std::string& typed) {
  const std::string start = syntax::lowerCase(typed);
  std::vector<std::string_view> names;
  for (const AccountingField& field : accountingFields()) {
    if (syntax::lowerCase(field.name).starts_with(start)) return field;
    names.push_back(field.name);
  }
  throw syntax::Mistyped(fmt::format("Invalid field requested: \"{}\"", syntax::excerpt(typed)),
                         syntax::closestName(typed, names));
}

}  // namespace

AccountingListing::AccountingListing(std::span<const syntax::SlurmColumn> columns,
                                     AccountingLayout layout)
    : layout_(std::move(layout)) {
  for (const syntax::SlurmColumn& column : columns) {
    const std::span<const AccountingField> named =
        syntax::lowerCase(column.field) == "all"
            ? accountingFields()
            : std::span<const AccountingField>(&findAccountingField(column.field), 1);
    for (AccountingField field : named) {
      if (column.width != 0)
        field.width = static_cast<int>(column.width) * (column.alignRight ? 1 : -1);
      fields_.push_back(field);
    }
  }
}

bool AccountingListing::needs(FieldSource source) const {
  return std::ranges::any_of(
      fields_, [&](const AccountingField& field) { return includes(field.source, source); });
}

void AccountingListing::add(const AccountingRow& row) {
  const RowKinds kind = row.isStep ? RowKinds::Step : RowKinds::Job;
  std::vector<std::string> cells;
  for (const AccountingField& field : fields_) {
    const bool applies = field.rows == kind || field.rows == RowKinds::All;
    cells.push_back(applies ? printable(field.text(row)) : "");
  }
  lines_.emplace_back(row.job.place(), lineOf(cells, true));
}

std::string AccountingListing::text() {
  std::vector<std::string> titles;
  std::vector<std::string> rules;
  for (const AccountingField& field : fields_) {
    titles.emplace_back(field.name);
    rules.emplace_back(static_cast<std::size_t>(std::abs(field.width)), '-');
  }
  std::string text;
  if (layout_.header)
    text = lineOf(titles, false) + (layout_.delimiter ? "" : lineOf(rules, false));
  std::ranges::stable_sort(lines_, {}, &std::pair<JobRef, std::string>::first);
  for (const auto& [place, line] : lines_) text += line;
  return text;
}

std::string AccountingListing::lineOf(std::span<const std::string> cells, bool marksCuts) const {
  if (layout_.delimiter) {
    return syntax::join(cells, *layout_.delimiter) +
           (layout_.endsWithDelimiter ? *layout_.delimiter : "") + '\n';
  }
  std::string line;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const auto width = static_cast<std::size_t>(std::abs(fields_[i].width));
    const std::size_t length = characterCount(cells[i]);
    if (length > width) {
      line.append(firstCharacters(cells[i], marksCuts ? width - 1 : width));
      line.append(marksCuts ? "+" : "");
    } else {
      const std::string padding(width - length, ' ');
      line += fields_[i].width > 0 ? padding + cells[i] : cells[i] + padding;
    }
    line += ' ';
  }
  return line + '\n';
}

std::string accountingFieldNames() {
  constexpr std::size_t kNamesPerLine = 4;
  std::string text;
  std::size_t count = 0;
  for (const AccountingField& field : accountingFields())
    text += fmt::format("{:<19}{}", field.name, ++count % kNamesPerLine == 0 ? '\n' : ' ');
  text.back() = '\n';
  return text;
}

}  // namespace ferry
