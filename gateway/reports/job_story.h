// One job at length. Everything returned is safe to print.
#pragma once

#include <string>
#include <vector>

#include "schema/job_view.h"
#include "schema/logic/requirement_text.h"

namespace ferry {

// `bjobs -l`, or `bjobs -UF` if not wrapped.
std::string describeJob(const JobView& job, bool wrapped, TextStyle style = {});

// `bhist -l`.
std::string describeHistory(const JobView& job, bool wrapped, WallTime now, TextStyle style = {});

// `bacct -l`, above the figures. The job must have ended.
std::string describeAccounted(const JobView& job, bool wrapped);

struct Milestone {
  WallTime time;
  std::string text;
};

// The steps of `bhist -l`, with no command, path or requirement.
std::vector<Milestone> timelineOf(const JobView& job);

// Seconds in PEND, PSUSP, RUN, USUSP, SSUSP and UNKWN, and their total.
std::vector<std::string> stateTimeCells(const JobView& job, WallTime now);

}  // namespace ferry
