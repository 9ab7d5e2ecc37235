#include "gateway/config/readers/batch_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "gateway/config/bconf/live_edits.h"

namespace ferry::conf {
namespace {

// Phases are bounded because every load checks the whole configuration of each.
constexpr std::size_t kMaxPhases = 64;

Layout layoutOf(BatchFile file) {
  switch (file) {
    case BatchFile::Queues:
      return {.sections = {"Queue"}};
    case BatchFile::Users:
      return {.sections = {"UserGroup", "User", "UserMap"}};
    case BatchFile::Resources:
      return {.sections = {"Limit", "ReservationUsage"}, .lenient = "ReservationUsage"};
    case BatchFile::Params:
      return {.sections = {"Parameters"}};
    default:
      return {.sections = {"Application"}};
  }
}

std::vector<Line> linesOf(const Config& config, const std::string& name, Report& report) {
  const std::vector<std::string> paths = findBatchFile(config.envDir, config.cluster, name);
  if (paths.empty()) return {};
  if (paths.size() > 1) {
    report.warn(report.nextPlace(paths.back()),
                fmt::format("this file is not read, because {} comes first", paths.front()));
  }
  return readLines(paths.front(), report, Conditions::Allowed);
}

void splitPhases(std::vector<Week>& phases, const Line& line, Report& report) {
  std::vector<Week> split;
  for (const Week& phase : phases) {
    for (const Week& part : {phase & *line.when, phase & ~*line.when}) {
      if (part.any()) split.push_back(part);
    }
  }
  if (split.size() > kMaxPhases)
    return report.error(
        line.place,
        fmt::format("the #if conditions make more than {} different configurations", kMaxPhases));
  phases = std::move(split);
}

Config read(Config config, BatchRecords records, Report& report) {
  readPolicyParams(records[BatchFile::Params], config, report);
  readQueues(records[BatchFile::Queues], config, report);
  readUsers(records[BatchFile::Users], config, report);
  readResources(records[BatchFile::Resources], config, report);
  readApplications(records[BatchFile::Applications], config, report);
  readParams(records[BatchFile::Params], config, report);
  for (const auto& [name, source] : systemNamesIn(config)) config.systemNames.insert(name);
  return config;
}

}  // namespace

std::size_t BatchText::phaseAt(const Now& now) const {
  const auto minute =
      static_cast<std::size_t>(syntax::minuteOfWeek(now.wall, now.utcOffset).count());
  return static_cast<std::size_t>(
      std::ranges::find_if(phases, [&](const Week& phase) { return phase[minute]; }) -
      phases.begin());
}

BatchRecords BatchText::recordsIn(std::size_t phase, Report& report) const {
  BatchRecords records;
  for (std::size_t file = 0; file < kBatchFiles; ++file) {
    std::vector<Line> lines = files.at(file);
    std::erase_if(lines, [&](const Line& line) {
      return line.when && (*line.when & phases.at(phase)).none();
    });
    records.files.at(file) = recordsOf(lines, layoutOf(static_cast<BatchFile>(file)), report);
  }
  return records;
}

std::shared_ptr<const BatchText> readBatchText(Config base, Report& report) {
  BatchText text{.base = std::move(base), .phases = {~Week()}};
  for (std::size_t file = 0; file < kBatchFiles; ++file) {
    text.files.at(file) = linesOf(text.base, kBatchFileNames.at(file), report);
    const Week* last = nullptr;
    for (const Line& line : text.files.at(file)) {
      if (line.when && std::exchange(last, line.when.get()) != line.when.get())
        splitPhases(text.phases, line, report);
    }
  }
  return std::make_shared<const BatchText>(std::move(text));
}

std::shared_ptr<const Config> configFrom(const std::shared_ptr<const BatchText>& text,
                                         std::span<const ConfigEdit> edits, std::size_t phase,
                                         Report& report) {
  Config wanted;
  for (std::size_t each = 0; each < text->phases.size(); ++each) {
    BatchRecords records = text->recordsIn(each, report);
    applyEdits(edits, records);
    Config config = read(text->base, std::move(records), report);
    if (each == phase) wanted = std::move(config);
  }
  if (report.failed()) return nullptr;
  wanted.text = text;
  wanted.phase = phase;
  return std::make_shared<const Config>(std::move(wanted));
}

}  // namespace ferry::conf
