// The second step of reading LSF's syntax: from lines to records of keys and values.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gateway/config/parse/lines.h"

namespace ferry::conf {

struct Entry {
  std::string key;  // In upper case.
  std::string value;
  Place place;
  Place keyPlace;      // In a table, its header.
  bool unset = false;  // A `-` or `()` cell, or no value for a key that is not a rule's.
};

// A section of `KEY = value` lines, or one row of a table.
struct Record {
  std::string_view section;  // As `Layout::sections` spells it.
  Place place;
  std::vector<Entry> entries;
};

struct Layout {
  std::vector<std::string_view> sections;  // Any other section is skipped.
  // Whether text that is not understood is always an error. In LSF's files it is a warning, unless
  // it may be part of a rule.
  bool strict = false;
  // A section in which nothing is an error, since a gateway that ignored it started all the same.
  std::string_view lenient;
};

std::vector<Record> recordsOf(const std::vector<Line>& lines, const Layout& layout, Report& report);

// Nothing unless the line is `KEY = value`. Double quotes around the whole value are dropped.
std::optional<Entry> entryOf(const Line& line);

// `-` or `()`, which stand for the default.
bool isPlaceholder(std::string_view value);

}  // namespace ferry::conf
