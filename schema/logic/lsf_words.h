// LSF's words for a job's state and end, shared by the commands and the job report.
#pragma once

#include <string>
#include <string_view>

#include "schema/client.h"

namespace ferry {

// `PEND`, `RUN` and so on.
std::string_view stateName(JobState state);

// How many of an array's elements are in that state. Those in UNKWN count as running.
std::uint32_t elementsIn(const ArrayStatus& array, JobState state);
// The counter for elements in that state. A state that has none of its own counts as running.
std::uint32_t& counterFor(ArrayStatus& array, JobState state);

// Done for a job that exited with 0 of its own accord, else Exited.
JobState finalState(const RunResult& result);

// `TERM_OWNER: job killed by owner`, with the result's message if it has one. Empty for a job
// that ended by itself.
std::string endReasonText(const RunResult& result);

// Why a job was not killed, stopped, resumed or requeued.
std::string_view refusalText(ControlOutcome outcome);

// `12`, `12[3]` or `12[3]@east`.
std::string toString(const JobRef& job);

}  // namespace ferry
