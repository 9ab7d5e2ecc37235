#include "gateway/commands/site/limit_reports.h"

#include <fmt/core.h>

#include <algorithm>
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

std::string consumerCell(const Consumer& consumer) {
  return orDash(consumer.member.empty() ? consumer.names : consumer.member);
}

// A row of the table with no counter filled in.
Cells blankCells(const LimitRow& row, bool forwarding) {
  Cells cells{row.name, consumerCell(row.users), consumerCell(row.queues)};
  const std::string projects = consumerCell(row.projects);
  if (forwarding) {
    cells.insert(cells.end(), {projects, consumerCell(row.clusters), "-", "-"});
  } else {
    cells.insert(cells.end(), {"-", projects, "-", "-", "-", "-", "-"});
  }
  return cells;
}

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

std::string limitTable(std::span<const LimitRow> rows, bool forwarding) {
  Cells titles =
      syntax::splitWords(forwarding ? "NAME USERS QUEUES PROJECTS CLUSTERS FWD_TASKS FWD_JOBS"
                                    : "NAME USERS QUEUES HOSTS PROJECTS SLOTS MEM TMP SWP JOBS");
  InOrder<Cells, Cells> lines;
  for (const LimitRow& row : rows) {
    if (forwarding ? !limitsForwarding(row) : !limitsRunning(row)) continue;
    const Cells blank = blankCells(row, forwarding);
    Cells key = blank;
    // Limits of lsb.queues and lsb.users may share a name, and must not share a cell.
    if (isShorthand(row)) key.push_back(row.keyword);
    Cells& cells = lines.findOrAdd(key, blank);
    // GPUs and dispatches get a column only where a limit counts them.
    std::string title = isShorthand(row) ? "SLOTS" : row.keyword;
    if (row.resource == Resource::ForwardedTasks) title = "FWD_TASKS";
    if (std::ranges::count(titles, title) == 0) titles.push_back(title);
    cells.resize(titles.size(), "-");
    cells[static_cast<std::size_t>(std::ranges::find(titles, title) - titles.begin())] =
        fmt::format("{}/{}", row.used, row.max);
  }
  std::vector<Cells> filled = lines.values();
  if (filled.empty()) return "";
  for (Cells& cells : filled) cells.resize(titles.size(), "-");
  Table table{.delimiter = "  "};
  for (std::string& title : titles) table.columns.push_back({std::move(title)});
  return fmt::format("\n{} LIMITS:\n\n{}", forwarding ? "FORWARD" : "INTERNAL RESOURCE",
                     table.fitted(filled));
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
