#include "gateway/commands/jobs/usage_export.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "gateway/commands/jobs/account_report.h"
#include "gateway/reports/display.h"
#include "gateway/syntax/words.h"

namespace ferry {
namespace {

constexpr auto kGroupKeys =
    std::to_array<std::string_view>({"user", "project", "cluster", "queue", "origin"});
constexpr auto kFigureNames = std::to_array<std::string_view>(
    {"jobs", "done", "exited", "cpu_seconds", "slot_seconds", "wait_seconds", "max_memory_bytes"});

// Quotes do not keep a spreadsheet from working out a formula, and an apostrophe does. One that
// splits at semicolons would find the start of a cell after each.
std::string csvCell(std::string_view bytes) {
  std::string cell = "\"";
  bool atStart = true;
  for (const char character : printable(bytes)) {
    if (atStart && std::string_view("=+-@").find(character) != std::string_view::npos) cell += '\'';
    cell.append(character == '"' ? 2 : 1, character);
    atStart = character == ';' || (atStart && (character == ' ' || character == '"'));
  }
  return cell + '"';
}

}  // namespace

UsageExport::UsageExport(std::string_view by, std::string cluster) : cluster_(std::move(cluster)) {
  std::string words = syntax::lowerCase(by.empty() ? "user project cluster" : by);
  std::ranges::replace(words, ',', ' ');
  keys_ = syntax::splitWords(words);
  const auto isKey = [&](const std::string& key) {
    return std::ranges::count(kGroupKeys, key) == 1 && std::ranges::count(keys_, key) == 1;
  };
  if (keys_.empty() || !std::ranges::all_of(keys_, isKey)) {
    throw syntax::Error(fmt::format(
        "{}: -by takes user, project, cluster, queue and origin, each once", syntax::excerpt(by)));
  }
}

UsageExport::Use& UsageExport::groupOf(const JobView& job, const std::string& ranAt) {
  const JobClass& jobClass = *job.spec.jobClass;
  // In the order of kGroupKeys.
  const std::array<std::string, kGroupKeys.size()> values{
      jobClass.user, jobClass.project, ranAt, jobClass.queue,
      job.ref.origin.empty() ? cluster_ : job.ref.origin};
  std::vector<std::string> group;
  for (const std::string& key : keys_)
    group.push_back(values.at(
        static_cast<std::size_t>(std::ranges::find(kGroupKeys, key) - kGroupKeys.begin())));
  return groups_[group];
}

void UsageExport::add(const JobView& job, const std::vector<RunUse>& runs) {
  for (const RunUse& run : runs) {
    Use& use = groupOf(job, run.cluster);
    use.cpuTime += run.cpuTime;
    use.slotTime += run.slotTime;
    use.maxMemoryBytes = std::max(use.maxMemoryBytes, run.maxMemoryBytes);
  }
  Use& last = groupOf(job, runs.empty() ? "" : runs.back().cluster);
  ++(job.state == JobState::Done ? last.done : last.exited);
  last.waitTime += waitOf(job);
}

std::vector<std::string> UsageExport::figuresOf(const Use& use) {
  const auto seconds = [](std::chrono::duration<double> time) {
    return fmt::format("{:.3f}", time.count());
  };
  return {std::to_string(use.done + use.exited),
          std::to_string(use.done),
          std::to_string(use.exited),
          seconds(use.cpuTime),
          seconds(use.slotTime),
          seconds(use.waitTime),
          std::to_string(use.maxMemoryBytes)};
}

std::string UsageExport::csv() const {
  std::vector<std::string> titles = keys_;
  titles.insert(titles.end(), kFigureNames.begin(), kFigureNames.end());
  std::string text = syntax::join(titles, ",") + "\r\n";
  for (const auto& [group, use] : groups_) {
    for (const std::string& value : group) text += csvCell(value) + ',';
    text += syntax::join(figuresOf(use), ",") + "\r\n";
  }
  return text;
}

std::string UsageExport::json() const {
  std::vector<std::string> records;
  for (const auto& [group, use] : groups_) {
    std::vector<std::string> fields;
    for (std::size_t i = 0; i < keys_.size(); ++i)
      fields.push_back(fmt::format(R"("{}":{})", keys_[i], jsonString(group[i])));
    const std::vector<std::string> figures = figuresOf(use);
    for (std::size_t i = 0; i < figures.size(); ++i)
      fields.push_back(fmt::format(R"("{}":{})", kFigureNames.at(i), figures[i]));
    records.push_back("\n  {" + syntax::join(fields, ",") + '}');
  }
  return '[' + syntax::join(records, ",") + (records.empty() ? "]\n" : "\n]\n");
}

}  // namespace ferry
