// The second step of reading LSF's syntax: from lines to records of keys and values.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gateway/config/parse/lines.h"

namespace ferry::conf {

struct Entry {
  std::string key;  // It is in upper case.
  std::string value;
  Place place;
  Place keyPlace;  // In a table, this is the place of the header.
  // It is set for a `-` or `()` cell, and for an empty value unless the key is a rule's.
  bool unset = false;
};

// A record is a section of `KEY = value` lines, or one row of a table.
struct Record {
  std::string_view section;  // It is spelt as in `Layout::sections`.
  Place place;
  std::vector<Entry> entries;
};

struct Layout {
  std::vector<std::string_view> sections;  // Any other section is skipped.
  // If it is set, text that is not understood is always an error. In LSF's files such text is only
  // a warning, unless it may be part of a rule.
  bool strict = false;
  // Malformed lines in this section are only warnings, because a gateway that ignored the section
  // used to start with them.
  std::string_view lenient;
};

std::vector<Record> recordsOf(const std::vector<Line>& lines, const Layout& layout, Report& report);

// Returns nullopt unless the line is `KEY = value`. Double quotes around the whole value are
// dropped.
std::optional<Entry> entryOf(const Line& line);

// Returns whether the value is `-` or `()`, which stand for the default.
bool isPlaceholder(std::string_view value);

}  // namespace ferry::conf
