// The --Format and --format options of sinfo and squeue.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cluster_adapter/text.h"
#include "tests/bench/scripted_slurm/call.h"

namespace ferry::bench {

// A field as it was asked for.
struct Column {
  std::string name;  // A single letter if it comes from --format.
  std::size_t width = 0;
  bool alignsRight = false;
  std::string suffix;

  void append(std::string_view value, std::string& text) const;
};

// Reads the options, or else the variables `PREFIX_FORMAT2` and `PREFIX_FORMAT`.
std::vector<Column> columnsOf(const SlurmCall& call, const SlurmOptions& options,
                              const std::string& prefix);

// `[days-][hours:]minutes:seconds`.
std::string slurmDuration(std::size_t seconds);

template <class Row>
struct Field {
  std::string_view name;
  std::string_view letter;
  std::string (*value)(const Row&);
};

template <class Row>
class RowFormat {
 public:
  // Throws Unscripted.
  RowFormat(std::vector<Column> columns, std::span<const Field<Row>> known)
      : columns_(std::move(columns)) {
    for (const Column& column : columns_) {
      const auto field = std::ranges::find_if(known, [&](const Field<Row>& one) {
        return column.name == one.letter || isSameWord(column.name, one.name);
      });
      if (field == known.end()) throw Unscripted("the field " + column.name);
      fields_.push_back(&*field);
    }
  }

  void appendLine(const Row& row, std::string& text) const {
    for (std::size_t i = 0; i < columns_.size(); ++i)
      columns_[i].append(fields_[i]->value(row), text);
    text += '\n';
  }

  // The row's values, without those of the fields that are named.
  [[nodiscard]] std::string valuesExcept(WordList names, const Row& row) const {
    std::string values;
    for (const Field<Row>* field : fields_) {
      if (!isOneOf(field->name, names)) values += field->value(row) + '\n';
    }
    return values;
  }

 private:
  std::vector<Column> columns_;
  std::vector<const Field<Row>*> fields_;
};

}  // namespace ferry::bench
