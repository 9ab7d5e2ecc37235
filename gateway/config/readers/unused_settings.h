// Reports the settings of lsf.conf that Ferry does not read. A site's file has dozens, so only the
// few that matter get a warning each.
#pragma once

#include <span>
#include <string_view>

#include "gateway/config/parse/report.h"
#include "gateway/config/parse/sections.h"

namespace ferry::conf {

// A setting by which LSF would treat jobs differently.
struct MissedSetting {
  std::string_view name;
  std::string_view outcome;      // What happens in Ferry. It completes a sentence.
  std::string_view sameAsFerry;  // A value that asks for what Ferry does anyway.
};

std::span<const MissedSetting> missedSettings();

// Warns of each entry that matters or is a likely misspelling of one of the `known` keys, and sums
// up the rest in one note.
void reportUnusedSettings(std::span<const Entry* const> entries,
                          std::span<const std::string_view> known, Report& report);

}  // namespace ferry::conf
