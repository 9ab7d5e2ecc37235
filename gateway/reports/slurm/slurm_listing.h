// The tables of `squeue` and `sinfo`, whose columns and order the user chooses.
#pragma once

#include <strings.h>

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "gateway/syntax/slurm/field_formats.h"
#include "gateway/syntax/suggestion.h"
#include "schema/job.h"

namespace ferry {

// A value as it is shown, and the number that it sorts by if it does not sort as text.
struct SlurmCell {
  std::string text;
  std::optional<std::int64_t> rank;
  bool spills = false;  // It is not cut to the width of a column that is aligned on the right.
};

SlurmCell numberCell(std::integral auto number) {
  return {std::to_string(number), static_cast<std::int64_t>(number)};
}

// What a field needs of the gateway beyond a job's plain view.
enum class FieldSource : std::uint8_t { View, Details, Verdicts, Both };

inline bool includes(FieldSource has, FieldSource wanted) {
  return has == wanted || has == FieldSource::Both;
}

template <class Row>
struct SlurmField {
  std::string_view name;
  char letter = 0;
  std::string_view title;
  SlurmCell (*cell)(const Row&) = nullptr;
  FieldSource source = FieldSource::View;
  std::string_view unset;  // Without `cell`: what Slurm shows where the field's feature is unused.
  bool titleSpills = false;

  [[nodiscard]] SlurmCell of(const Row& row) const {
    return cell == nullptr ? SlurmCell{std::string(unset)} : cell(row);
  }
};

template <class Row>
constexpr SlurmField<Row> unsetField(std::string_view name, char letter, std::string_view title,
                                     std::string_view text) {
  return {.name = name, .letter = letter, .title = title, .unset = text};
}

// The part of a listing that does not depend on what its rows stand for.
class SortedLines {
 public:
  explicit SortedLines(syntax::SlurmFormat format);

  // Adds to a text whose bytes sort as the cells do.
  static void appendKey(std::string& key, const SlurmCell& cell, bool descending);

  // Rows with equal keys are in the order of their places.
  void add(std::string key, const JobRef& place, std::vector<SlurmCell> cells);
  // With no titles there is no header.
  [[nodiscard]] std::string text(std::vector<SlurmCell> titles);

 private:
  struct Line {
    std::string key;
    std::vector<SlurmCell> cells;
  };
  void appendLine(std::string& text, std::span<const SlurmCell> cells) const;

  syntax::SlurmFormat format_;
  std::vector<Line> lines_;
};

template <class Row>
class SlurmListing {
 public:
  using Field = SlurmField<Row>;

  // Throws syntax::Error for a field that is not among `known`.
  SlurmListing(std::span<const Field> known, const syntax::SlurmFormat& format,
               std::span<const syntax::SlurmSortKey> order)
      : lines_(format) {
    for (const syntax::SlurmColumn& column : format.columns)
      fields_.push_back(find(known, column.field));
    for (const syntax::SlurmSortKey& key : order)
      order_.emplace_back(find(known, std::string(1, key.letter)), key.descending);
  }

  [[nodiscard]] const std::vector<const Field*>& fields() const { return fields_; }

  [[nodiscard]] bool needs(FieldSource source) const {
    const auto uses = [&](const Field* field) { return includes(field->source, source); };
    return std::ranges::any_of(fields_, uses) ||
           std::ranges::any_of(order_, uses, &std::pair<const Field*, bool>::first);
  }

  void add(const Row& row, const JobRef& place = {}) {
    std::string key;
    for (const auto& [field, descending] : order_)
      SortedLines::appendKey(key, field->of(row), descending);
    std::vector<SlurmCell> cells;
    cells.reserve(fields_.size());
    for (const Field* field : fields_) cells.push_back(field->of(row));
    lines_.add(std::move(key), place, std::move(cells));
  }

  [[nodiscard]] std::string text(bool header) {
    std::vector<SlurmCell> titles;
    for (const Field* field : fields_) {
      if (header) titles.push_back({std::string(field->title), {}, field->titleSpills});
    }
    return lines_.text(std::move(titles));
  }

 private:
  static const Field* find(std::span<const Field> known, const std::string& wanted) {
    std::vector<std::string_view> names;
    for (const Field& field : known) {
      if (wanted.size() == 1 ? field.letter == wanted.front()
                             : ::strcasecmp(std::string(field.name).c_str(), wanted.c_str()) == 0)
        return &field;
      names.push_back(field.name);
    }
    throw syntax::Mistyped("Invalid format specification: " + syntax::excerpt(wanted),
                           syntax::closestName(wanted, names));
  }

  std::vector<const Field*> fields_;
  std::vector<std::pair<const Field*, bool>> order_;  // With whether it descends.
  SortedLines lines_;
};

// The format `%all`.
template <class Row>
syntax::SlurmFormat everyLetterOf(std::span<const SlurmField<Row>> known) {
  syntax::SlurmFormat format;
  for (const char letter :
       std::string_view("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ")) {
    if (std::ranges::count(known, letter, &SlurmField<Row>::letter) > 0)
      format.columns.push_back({.field = std::string(1, letter), .suffix = "|"});
  }
  format.columns.back().suffix.clear();
  return format;
}

}  // namespace ferry
