// The lsb.* files as they were last read. A configuration is made from these, the time of the week
// and the live changes, so that neither of the last two brings in a file that is half edited.
#pragma once

#include <span>

#include "gateway/config/readers/readers.h"

namespace ferry::conf {

enum class BatchFile : std::uint8_t { Queues, Users, Resources, Params, Applications };
inline constexpr std::array kBatchFileNames{"lsb.queues", "lsb.users", "lsb.resources",
                                            "lsb.params", "lsb.applications"};
inline constexpr std::size_t kBatchFiles = kBatchFileNames.size();

struct BatchRecords {
  std::array<Records, kBatchFiles> files;

  Records& operator[](BatchFile file) { return files.at(static_cast<std::size_t>(file)); }
};

struct BatchText {
  Config base;  // With ferry.conf and lsf.conf alone.
  std::array<std::vector<Line>, kBatchFiles> files;
  std::vector<Week> phases;  // Within one, the same lines count. Together they make up the week.

  [[nodiscard]] std::size_t phaseAt(const Now& now) const;
  [[nodiscard]] BatchRecords recordsIn(std::size_t phase, Report& report) const;
};

std::shared_ptr<const BatchText> readBatchText(Config base, Report& report);

// Checks every phase, and returns the one asked for. Null if `report` has an error by then.
std::shared_ptr<const Config> configFrom(const std::shared_ptr<const BatchText>& text,
                                         std::span<const ConfigEdit> edits, std::size_t phase,
                                         Report& report);

}  // namespace ferry::conf
