#include "gateway/config/parse/sections.h"

#include <fmt/core.h>

#include <array>
#include <span>

#include "gateway/config/parse/rule_keys.h"
#include "gateway/config/parse/text.h"

namespace ferry::conf {
namespace {

using Lines = std::span<const Line>;

struct Home {
  std::string_view section;
  std::string_view file;
};

// Skipping one of these sections because it is misspelt or in the wrong file would drop rules, so
// both are errors.
constexpr auto kHomes = std::to_array<Home>({{"Gateway", "ferry.conf"},
                                             {"Peer", "ferry.conf"},
                                             {"Queue", "lsb.queues"},
                                             {"User", "lsb.users"},
                                             {"UserGroup", "lsb.users"},
                                             {"UserMap", "lsb.users"},
                                             {"Limit", "lsb.resources"},
                                             {"Parameters", "lsb.params"}});

// Returns the section's name if the line is `Begin NAME` or `End NAME`, as `keyword` asks. A
// table's row that starts with the same word has more words.
std::optional<std::string_view> after(std::string_view keyword, const Line& line) {
  const std::string_view text = line.text;
  if (!sameWord(firstWord(text), keyword)) return std::nullopt;
  const std::string_view name = trim(text.substr(keyword.size()));
  if (name != firstWord(name) || name.find_first_of("=(") != std::string_view::npos)
    return std::nullopt;
  return name;
}

// Returns the length of the cell that starts `text`, or nullopt if a bracket or quote is left open.
std::optional<std::size_t> cellLength(std::string_view text) {
  const char open = text.front();
  if (open == '"') {
    const std::size_t close = text.find('"', 1);
    return close == std::string_view::npos ? std::nullopt : std::optional(close + 1);
  }
  if (open != '(' && open != '[') return std::min(text.size(), text.find_first_of(" \t("));
  return bracketedLength(text);
}

std::optional<std::vector<std::string_view>> cellsOf(std::string_view text) {
  std::vector<std::string_view> cells;
  while (!text.empty()) {
    const std::optional<std::size_t> length = cellLength(text);
    if (!length) return std::nullopt;
    cells.push_back(unwrap(text.substr(0, *length), '"', '"'));
    text = trim(text.substr(*length));
  }
  return cells;
}

bool isHeader(const std::vector<std::string_view>& columns) {
  constexpr std::size_t kMaxColumns = 64;
  return columns.size() <= kMaxColumns && std::ranges::all_of(columns, [](std::string_view column) {
           return isLetterOrDigit(column.front()) && column.front() > '9';
         });
}

class SectionReader {
 public:
  SectionReader(const Layout& layout, Report& report) : layout_(layout), report_(report) {}

  std::vector<Record> read(Lines lines) && {
    bool strayText = false;
    while (!lines.empty()) {
      const Line& line = lines.front();
      lines = lines.subspan(1);
      if (const auto name = after("Begin", line)) {
        lines = readSection(*name, line.place, lines);
        strayText = false;
      } else if (after("End", line)) {
        report_.add(layout_.strict || strayText, line.place,
                    fmt::format("{} has no Begin", shown(line.text)));
        strayText = false;
      } else {
        const std::optional<Entry> entry = entryOf(line);
        report_.add(layout_.strict || (entry && !nearestRuleKey(entry->key).empty()), line.place,
                    fmt::format("{} is outside any Begin and End", shown(line.text)));
        strayText = true;
      }
    }
    return std::move(records_);
  }

 private:
  // Returns the lines after the section.
  Lines readSection(std::string_view name, const Place& begin, Lines lines) {
    const auto end = std::ranges::find_if(
        lines, [](const Line& line) { return after("End", line) || after("Begin", line); });
    const Lines body(lines.begin(), end);
    const auto endName = end == lines.end() ? std::nullopt : after("End", *end);
    if (!endName) {
      report_.error(begin, fmt::format("section {} has no End", shown(name)));
    } else if (!sameWord(*endName, name)) {
      report_.warn(end->place, fmt::format("{} closes section {}", shown(end->text), shown(name)));
    }
    const auto known = std::ranges::find_if(
        layout_.sections, [&](std::string_view section) { return sameWord(section, name); });
    if (known == layout_.sections.end()) {
      skipSection(name, begin);
    } else if (std::ranges::any_of(body, isEntry)) {
      readPairs(*known, begin, body);
    } else if (!body.empty()) {
      readTable(*known, body);
    }
    return lines.subspan(body.size() + (endName ? 1 : 0));
  }

  static bool isEntry(const Line& line) { return entryOf(line).has_value(); }

  void skipSection(std::string_view name, const Place& begin) {
    for (const auto& [section, file] : kHomes) {
      if (!resembles(name, section)) continue;
      report_.error(
          begin, sameWord(name, section)
                     ? fmt::format("a {} section belongs in {}", section, file)
                     : fmt::format("unknown section {}; did you mean {}?", shown(name), section));
      return;
    }
    report_.add(layout_.strict || name.empty(), begin,
                fmt::format("Ferry has no use for section {}", shown(name)));
  }

  void readPairs(std::string_view section, const Place& begin, Lines body) {
    Record record{section, begin};
    for (const Line& line : body) {
      if (std::optional<Entry> entry = entryOf(line)) {
        record.entries.push_back(std::move(*entry));
        continue;
      }
      const bool afterRule = !record.entries.empty() && isRuleKey(record.entries.back().key);
      const std::string_view word = firstWord(line.text);
      const std::string key = upperCase(word.substr(0, word.find(':')));
      const bool isRule = !nearestRuleKey(key).empty() || mustBeWrittenOnce(section, key);
      report_.add(layout_.strict || ((afterRule || isRule) && section != layout_.lenient),
                  line.place,
                  fmt::format("{} is not of the form KEY = value; to continue a line, end it with "
                              "a backslash",
                              shown(line.text)));
    }
    records_.push_back(std::move(record));
  }

  void readTable(std::string_view section, Lines body) {
    const bool isError = section != layout_.lenient;
    const Line& header = body.front();
    const std::vector<std::string_view> columns = words(header.text);
    // Column names are all in one letter case, which distinguishes `QUEUE_NAME night` from the
    // header of a table with no rows.
    const bool loneKey = body.size() == 1 && columns.size() > 1 &&
                         columns[0] == upperCase(columns[0]) && columns[1] != upperCase(columns[1]);
    if (loneKey || !isHeader(columns)) {
      report_.add(
          isError, header.place,
          fmt::format("{} is neither KEY = value nor a row of column names", shown(header.text)));
      return;
    }
    for (const Line& row : body.subspan(1)) {
      const auto cells = cellsOf(row.text);
      if (!cells) {
        report_.add(isError, row.place, "a bracket or quote in this row is never closed");
      } else if (cells->size() != columns.size()) {
        report_.add(isError, row.place,
                    fmt::format("the row has {} cells but its header {} has {}; put "
                                "lists in ( ) and write - for an empty cell",
                                cells->size(), shown(header.text), columns.size()));
      } else {
        Record& record = records_.emplace_back(Record{section, row.place});
        for (std::size_t i = 0; i < columns.size(); ++i) {
          const std::string_view cell = (*cells)[i];
          record.entries.push_back({upperCase(columns[i]), std::string(cell), row.place,
                                    header.place, isPlaceholder(cell)});
        }
      }
    }
  }

  const Layout& layout_;
  Report& report_;
  std::vector<Record> records_;
};

}  // namespace

std::vector<Record> recordsOf(const std::vector<Line>& lines, const Layout& layout,
                              Report& report) {
  return SectionReader(layout, report).read(lines);
}

std::optional<Entry> entryOf(const Line& line) {
  const std::string_view text = line.text;
  const std::size_t equals = text.find_first_of("=([\"");
  if (equals == 0 || equals == std::string_view::npos || text[equals] != '=') return std::nullopt;
  const std::string key = upperCase(trim(text.substr(0, equals)));
  const std::string_view value = unwrap(trim(text.substr(equals + 1)), '"', '"');
  return Entry{key, std::string(value), line.place, line.place, value.empty() && !isRuleKey(key)};
}

bool isPlaceholder(std::string_view value) {
  const std::string_view inner = trim(unwrap(value, '(', ')'));
  return inner == "-" || (inner.empty() && !value.empty());
}

}  // namespace ferry::conf
