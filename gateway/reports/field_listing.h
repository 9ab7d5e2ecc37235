// The `-o` and `-json` of every listing command. A command supplies only a table of its fields.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "gateway/reports/display.h"
#include "gateway/syntax/output_format.h"
#include "gateway/syntax/suggestion.h"

namespace ferry {

// The value of a field for which the user may choose a unit.
struct ShownSize {
  std::optional<std::uint64_t> bytes;
  SizeForm form = SizeForm::Compact;  // It applies if no unit is chosen.
};

// What must be requested from the gateway, beyond a plain listing, to fill in a field.
enum class FieldNeeds : std::uint8_t { Nothing, Details, Verdicts };

template <class Item>
struct Field {
  using Text = std::string (*)(const Item&);  // The text is empty if the item has no value.
  using Size = ShownSize (*)(const Item&);

  std::string_view names;  // The title and then its aliases, with blanks between.
  std::size_t width = 0;
  std::variant<std::monostate, Text, Size> value;  // It is unset if Ferry never has a value.
  FieldNeeds needs = FieldNeeds::Nothing;
  Overflow overflow = Overflow::KeepHead;

  [[nodiscard]] std::string title() const { return std::string(names.substr(0, names.find(' '))); }

  [[nodiscard]] std::string textOf(const Item& item, char unit = 0) const {
    if (const Text* text = std::get_if<Text>(&value)) return (*text)(item);
    const Size* measure = std::get_if<Size>(&value);
    const ShownSize size = measure == nullptr ? ShownSize() : (*measure)(item);
    return size.bytes ? sizeIn(*size.bytes, unit, size.form) : "";
  }
};

template <class Item>
struct FieldTable {
  std::string_view command;
  std::string_view countKey;  // The key under which JSON gives the number of records.
  std::span<const Field<Item>> fields;

  [[nodiscard]] std::vector<std::string_view> names() const {
    std::vector<std::string_view> all;
    for (const Field<Item>& field : fields) all.push_back(field.names);
    return all;
  }
};

// Finds a name or an alias in any letter case, given the `names` of each field. Throws
// syntax::Mistyped.
std::size_t findField(std::span<const std::string_view> fields, std::string_view name);

// What the user or the site has asked for.
struct CustomOutput {
  syntax::OutputFormat format;
  TableStyle style;
  bool json = false;
  char unit = 0;  // For a field that has none of its own; see syntax::FieldChoice.
  // If this is set, an unknown field is passed to it and has no value. Otherwise it is thrown.
  std::function<void(const syntax::Mistyped&)> onUnknownField;
};

// One column of a custom listing.
struct ChosenField {
  std::optional<std::size_t> index;  // In the table of fields. It is absent for an unknown field.
  syntax::FieldChoice choice;
};

// Looks up the fields of the format, in which `all` stands for every field.
std::vector<ChosenField> chooseFields(std::span<const std::string_view> fields,
                                      const CustomOutput& output);

// Gathers rows as a table or as LSF's JSON. The text is safe to print.
class RecordWriter {
 public:
  RecordWriter(std::string_view command, std::string_view countKey, const CustomOutput& output);

  // `column` has the field's own width, which applies if the choice is padded and names none.
  void addColumn(Column column, const syntax::FieldChoice& choice);
  void add(std::vector<std::string> values);
  // Only JSON has a place for a record with other keys. For a table it returns false.
  bool addIrregular(const std::vector<Column>& keys, const std::vector<std::string>& values);
  // A table with no rows has no header either.
  std::string finish();

 private:
  std::string_view command_;
  std::string_view countKey_;
  bool json_;
  Table table_;
  std::string text_;
  std::size_t count_ = 0;
};

template <class Item>
class FieldListing {
 public:
  // The fields of the table must outlive this. Throws syntax::Mistyped.
  FieldListing(const FieldTable<Item>& table, const CustomOutput& output)
      : writer_(table.command, table.countKey, output) {
    for (const auto& [index, choice] : chooseFields(table.names(), output)) {
      const Field<Item> field = index ? table.fields[*index] : Field<Item>{choice.name};
      writer_.addColumn({field.title(), field.width, field.overflow}, choice);
      columns_.emplace_back(index ? field : Field<Item>(),
                            choice.unit == 0 ? output.unit : choice.unit);
    }
  }

  [[nodiscard]] bool needs(FieldNeeds what) const {
    bool needed = false;
    for (const auto& [field, unit] : columns_) needed = needed || field.needs == what;
    return needed;
  }

  void add(const Item& item) {
    std::vector<std::string> values;
    values.reserve(columns_.size());
    for (const auto& [field, unit] : columns_) values.push_back(field.textOf(item, unit));
    writer_.add(std::move(values));
  }

  RecordWriter& writer() { return writer_; }

 private:
  std::vector<std::pair<Field<Item>, char>> columns_;  // Each field with its unit.
  RecordWriter writer_;
};

template <class Item>
std::string fieldListing(const FieldTable<Item>& table, const CustomOutput& output,
                         const std::vector<Item>& items) {
  FieldListing<Item> listing(table, output);
  for (const Item& item : items) listing.add(item);
  return listing.writer().finish();
}

// One of a command's fixed tables. The title of each column is the name or an alias of a field.
template <class Item>
class FixedTable {
 public:
  FixedTable(const FieldTable<Item>& fields, Table table) : table_(std::move(table)) {
    const std::vector<std::string_view> names = fields.names();
    for (const Column& column : table_.columns)
      fields_.push_back(&fields.fields[findField(names, column.title)]);
  }

  [[nodiscard]] std::vector<std::string> cells(const Item& item) const {
    std::vector<std::string> texts;
    for (const Field<Item>* field : fields_) texts.push_back(orDash(field->textOf(item)));
    return texts;
  }

  // The header, and a row for each item.
  [[nodiscard]] std::string text(std::span<const Item> items) const {
    std::string lines = table_.header();
    for (const Item& item : items) lines += table_.row(cells(item));
    return lines;
  }

 private:
  Table table_;
  std::vector<const Field<Item>*> fields_;
};

}  // namespace ferry
