#include "gateway/commands/site/limit_reports.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "gateway/reports/display.h"
#include "gateway/syntax/words.h"

namespace ferry {
namespace {

using Cells = std::vector<std::string>;

// A map that keeps its values in the order of insertion.
template <class Key, class Value>
class InOrder {
 public:
  Value& findOrAdd(const Key& key, const Value& first) {
    const auto [place, added] = places_.emplace(key, values_.size());
    if (added) values_.push_back(first);
    return values_[place->second];
  }

  [[nodiscard]] const std::vector<Value>& values() const { return values_; }

 private:
  std::map<Key, std::size_t> places_;
  std::vector<Value> values_;
};

bool limitsRunning(const LimitRow& row) {
  return row.resource == Resource::Slots || row.resource == Resource::Jobs ||
         row.resource >= Resource::Memory;
}

// Returns the key and the value with which a Limit section would state this limit.
std::pair<std::string, std::string> keyOf(const LimitRow& row) {
  if (row.resource == Resource::Gpus)
    return {"RESOURCE", fmt::format("[ngpus_physical,{}]", row.max)};
  return {row.resource == Resource::Slots ? "SLOTS" : row.keyword,
          fmt::format("{}{}", row.max, row.resource == Resource::Memory ? "MB" : "")};
}

// True for QJOB_LIMIT, UJOB_LIMIT and MAX_JOBS, which a Limit section would write as SLOTS.
bool isShorthand(const LimitRow& row) {
  return row.resource == Resource::Slots && row.keyword != "SLOTS";
}

template <auto Member>
std::string consumerOfLine(const LimitLine& line) {
  const Consumer& consumer = line.first.*Member;
  return consumer.member.empty() ? consumer.names : consumer.member;
}

std::string counterOfLine(const LimitLine& line, std::string_view title) {
  const auto found = std::ranges::find(line.counters, title, &Setting::name);
  return found == line.counters.end() ? "" : found->value;
}

constexpr auto kLimitFields = std::to_array<Field<LimitLine>>({
    {"NAME", 12, [](const LimitLine& line) { return line.first.name; }},
    {"CLUSTERS CLUSTER", 12, &consumerOfLine<&LimitRow::clusters>},
    {"USERS", 16, &consumerOfLine<&LimitRow::users>},
    {"QUEUES", 16, &consumerOfLine<&LimitRow::queues>},
    {"HOSTS", 16},
    {"PROJECTS", 16, &consumerOfLine<&LimitRow::projects>},
    {"LIC_PROJECTS", 12},
    {"APPS", 16},
    {"SLOTS", 8, [](const LimitLine& line) { return counterOfLine(line, "SLOTS"); }},
    {"MEM", 8, [](const LimitLine& line) { return counterOfLine(line, "MEM"); }},
    {"TMP", 8},
    {"SWP", 8},
    {"JOBS", 8, [](const LimitLine& line) { return counterOfLine(line, "JOBS"); }},
    {"FWD_TASKS", 9, [](const LimitLine& line) { return counterOfLine(line, "FWD_TASKS"); }},
    {"FWD_JOBS", 8, [](const LimitLine& line) { return counterOfLine(line, "FWD_JOBS"); }},
});

std::string keyLine(std::string_view key, std::string_view value) {
  return fmt::format("{:<12} = {}\n", key, printable(value));
}

std::string consumerLine(const std::string& kind, const Consumer& consumer) {
  if (consumer.each) return keyLine("PER_" + kind, consumer.names.empty() ? "all" : consumer.names);
  return consumer.names.empty() ? "" : keyLine(kind + 'S', consumer.names);
}

}  // namespace

bool limitsForwarding(const LimitRow& row) {
  return row.resource == Resource::ForwardedTasks || row.resource == Resource::ForwardedJobs;
}

bool covers(const Consumer& consumer, std::span<const std::string> names) {
  if (!consumer.member.empty()) return consumer.member == names.front();
  bool covered = consumer.names.empty();
  for (std::string word : syntax::splitWords(consumer.names)) {
    if (word.ends_with('/')) word.pop_back();
    if (word.starts_with('~') && std::ranges::count(names, word.substr(1)) > 0) return false;
    covered = covered || word == "all" || std::ranges::count(names, word) > 0;
  }
  return covered;
}

std::vector<LimitLine> limitLines(std::span<const LimitRow> rows, bool forwarding) {
  InOrder<Cells, LimitLine> lines;
  for (const LimitRow& row : rows) {
    if (forwarding ? !limitsForwarding(row) : !limitsRunning(row)) continue;
    const LimitLine blank{row};
    Cells key;
    for (const Field<LimitLine>& field : kLimitFields) key.push_back(field.textOf(blank));
    // Limits of lsb.queues and lsb.users may share a name, and must not share a cell.
    if (isShorthand(row)) key.push_back(row.keyword);
    std::string title = isShorthand(row) ? "SLOTS" : row.keyword;
    if (row.resource == Resource::ForwardedTasks) title = "FWD_TASKS";
    lines.findOrAdd(key, blank)
        .counters.push_back({std::move(title), fmt::format("{}/{}", row.used, row.max)});
  }
  return lines.values();
}

const FieldTable<LimitLine>& limitFields() {
  static constexpr FieldTable<LimitLine> kTable{"blimits", "LIMITS", kLimitFields};
  return kTable;
}

std::string limitTable(std::span<const LimitRow> rows, bool forwarding, bool header) {
  const std::vector<LimitLine> lines = limitLines(rows, forwarding);
  if (lines.empty()) return "";
  Table layout{.delimiter = "  ", .headed = header};
  for (std::string& title :
       syntax::splitWords(forwarding ? "NAME USERS QUEUES PROJECTS CLUSTERS FWD_TASKS FWD_JOBS"
                                     : "NAME USERS QUEUES HOSTS PROJECTS SLOTS MEM TMP SWP JOBS"))
    layout.columns.push_back({std::move(title)});
  const FixedTable usual(limitFields(), layout);
  // GPUs and dispatches get a column only where a limit counts them.
  for (const LimitLine& line : lines) {
    for (const Setting& counter : line.counters) {
      if (std::ranges::count(layout.columns, counter.name, &Column::title) == 0)
        layout.columns.push_back({counter.name});
    }
  }
  std::vector<Cells> filled;
  for (const LimitLine& line : lines) {
    Cells& cells = filled.emplace_back(usual.cells(line));
    while (cells.size() < layout.columns.size())
      cells.push_back(orDash(counterOfLine(line, layout.columns[cells.size()].title)));
  }
  const std::string title =
      fmt::format("\n{} LIMITS:\n\n", forwarding ? "FORWARD" : "INTERNAL RESOURCE");
  return (header ? title : "") + layout.fitted(filled);
}

std::string limitSections(std::span<const LimitRow> rows) {
  InOrder<std::string, std::string> sections;
  for (const LimitRow& row : rows) {
    if (!limitsRunning(row) && !limitsForwarding(row)) continue;
    const std::string head = "Begin Limit\n" + keyLine("NAME", row.name) +
                             consumerLine("USER", row.users) + consumerLine("QUEUE", row.queues) +
                             consumerLine("PROJECT", row.projects) +
                             consumerLine("CLUSTER", row.clusters);
    const std::string shorthand = isShorthand(row) ? ", " + row.keyword : "";
    std::string& section = sections.findOrAdd(
        head + shorthand, fmt::format("# {}\n{}", printable(row.source + shorthand), head));
    const std::string line = std::apply(keyLine, keyOf(row));
    if (section.find('\n' + line) == std::string::npos) section += line;
  }
  return sections.values().empty()
             ? ""
             : syntax::join(sections.values(), "End Limit\n\n") + "End Limit\n";
}

}  // namespace ferry
