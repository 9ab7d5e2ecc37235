// The settings of lsf.conf and the environment that change how jobs are shown.
#pragma once

#include <cstddef>

#include "gateway/config/loader.h"
#include "gateway/reports/job_hosts.h"
#include "schema/logic/requirement_text.h"

namespace ferry {

inline constexpr std::size_t kUsualJobIdWidth = 7;

struct DisplaySettings {
  TextStyle requirementStyle;                 // Its unit is LSF_UNIT_FOR_LIMITS.
  bool withYear = false;                      // LSB_DISPLAY_YEAR.
  HostForm hostForm = HostForm::Counted;      // LSB_SHORT_HOSTLIST.
  std::size_t jobIdWidth = kUsualJobIdWidth;  // LSB_JOBID_DISP_LENGTH.
};

// A bad value counts as unset, because `ferry check` reports it and it must not stop a listing.
DisplaySettings displaySettingsOf(const ClientConfig& config, std::uint64_t unitBytes);

}  // namespace ferry
