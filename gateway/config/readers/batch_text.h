// Keeps the lsb.* files as they were last read. A configuration is made from this text, the time of
// the week and the live changes. So a new phase or a `bconf` never picks up a file that is half
// edited.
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
  Config base;  // It holds only what ferry.conf and lsf.conf set.
  std::array<std::vector<Line>, kBatchFiles> files;
  // A phase is a part of the week in which the same lines count. Together they cover the week.
  std::vector<Week> phases;

  [[nodiscard]] std::size_t phaseAt(const Now& now) const;
  [[nodiscard]] BatchRecords recordsIn(std::size_t phase, Report& report) const;
};

std::shared_ptr<const BatchText> readBatchText(Config base, Report& report);

// Checks every phase, and returns the configuration of the one asked for. Returns null if `report`
// has an error by then.
std::shared_ptr<const Config> configFrom(const std::shared_ptr<const BatchText>& text,
                                         std::span<const ConfigEdit> edits, std::size_t phase,
                                         Report& report);

}  // namespace ferry::conf
