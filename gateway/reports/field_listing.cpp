#include "gateway/reports/field_listing.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "gateway/syntax/words.h"
#include "platform/text.h"

namespace ferry {
namespace {

bool isSameFieldName(std::string_view a, std::string_view b) {
  return std::ranges::equal(
      a, b, [](unsigned char x, unsigned char y) { return std::toupper(x) == std::toupper(y); });
}

// JSON does not need this, but LSF prints it so and scripts match the text.
std::string withSlashesEscaped(std::string_view json) {
  std::string text;
  for (const char c : json) text.append(c == '/' ? 1 : 0, '\\') += c;
  return text;
}

}  // namespace

std::size_t findField(std::span<const std::string_view> fields, std::string_view name) {
  std::vector<std::string_view> known;
  for (std::size_t index = 0; index < fields.size(); ++index) {
    for (std::string_view names = fields[index]; !names.empty();) {
      if (isSameFieldName(known.emplace_back(syntax::takeUntil(names, ' ')), name)) return index;
    }
  }
  throw syntax::Mistyped(
      fmt::format("<{}> in the format string is not a valid field name", syntax::excerpt(name)),
      syntax::lowerCase(syntax::closestName(name, known)));
}

std::vector<ChosenField> chooseFields(std::span<const std::string_view> fields,
                                      const CustomOutput& output) {
  std::vector<ChosenField> chosen;
  for (const syntax::FieldChoice& choice : output.format.fields) {
    if (isSameFieldName(choice.name, "all")) {
      for (std::size_t index = 0; index < fields.size(); ++index) chosen.push_back({index, choice});
      continue;
    }
    try {
      const std::size_t index = findField(fields, choice.name);
      chosen.push_back({index, choice});
    } catch (const syntax::Mistyped& unknown) {
      if (!output.onUnknownField) throw;
      output.onUnknownField(unknown);
      chosen.push_back({std::nullopt, choice});
      chosen.back().choice.name = syntax::upperCase(choice.name);
    }
  }
  return chosen;
}

RecordWriter::RecordWriter(std::string_view command, std::string_view countKey,
                           const CustomOutput& output)
    : command_(command), countKey_(countKey), json_(output.json), table_(output.style.table({})) {
  table_.delimiter = output.format.delimiter;
}

void RecordWriter::addColumn(Column column, const syntax::FieldChoice& choice) {
  if (choice.width > 0) column.width = choice.width;
  column.alignRight = choice.alignRight;
  const bool padded = choice.padded && column.width > 0;
  table_.columns.push_back(padded ? std::move(column) : Column{std::move(column.title)});
}

void RecordWriter::add(std::vector<std::string> values) {
  if (addIrregular(table_.columns, values)) return;
  if (count_++ == 0) text_ = table_.header();
  for (std::string& value : values) value = orDash(std::move(value));
  text_ += table_.row(values);
}

bool RecordWriter::addIrregular(const std::vector<Column>& keys,
                                const std::vector<std::string>& values) {
  if (!json_) return false;
  text_ += count_++ == 0 ? "\n    {" : ",\n    {";
  for (std::size_t i = 0; i < keys.size(); ++i) {
    text_ += fmt::format("{}\n      {}:{}", i == 0 ? "" : ",", jsonString(keys[i].title),
                         withSlashesEscaped(jsonString(values[i])));
  }
  text_ += "\n    }";
  return true;
}

std::string RecordWriter::finish() {
  if (!json_) return std::move(text_);
  return fmt::format("{{\n  \"COMMAND\":\"{}\",\n  \"{}\":{},\n  \"RECORDS\":[{}\n  ]\n}}\n",
                     command_, countKey_, count_, text_);
}

}  // namespace ferry
