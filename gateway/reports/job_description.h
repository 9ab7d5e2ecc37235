// Formats the long descriptions of one job, as in `bjobs -l`. Every text returned is safe to print.
#pragma once

#include <string>
#include <vector>

#include "gateway/reports/display_settings.h"
#include "schema/job_view.h"

namespace ferry {

// `bjobs -l`, or `bjobs -UF` if not wrapped.
std::string describeJob(const JobView& job, bool wrapped, const DisplaySettings& display = {});

// `bhist -l`.
std::string describeHistory(const JobView& job, bool wrapped, WallTime now,
                            const DisplaySettings& display = {});

// The part of `bacct -l` above the table of figures. The job must have ended.
std::string describeAccounted(const JobView& job, bool wrapped,
                              const DisplaySettings& display = {});

struct Milestone {
  WallTime time;
  std::string text;
};

// Returns the events of `bhist -l` for the status page, with no command, path or requirement.
std::vector<Milestone> timelineOf(const JobView& job);

// Returns the seconds in PEND, PSUSP, RUN, USUSP, SSUSP and UNKWN, and their total. SSUSP and UNKWN
// are not measured, and are always 0.
std::vector<std::string> stateTimeCells(const JobView& job, WallTime now);

}  // namespace ferry
