// What an ended attempt has left for its origin to bring home.
#pragma once

#include "schema/job_view.h"
#include "schema/orders.h"

namespace ferry {

// Output that is still at the executor, or a job report that is still to be written.
bool leavesOutput(const JobDetails& details, const Execution& execution);

// What became of a copy at the executor. Nothing if it is not to come back, or has come.
std::optional<ReturnedFile> leftCopy(const JobDetails& details, const Execution& execution,
                                     std::size_t copy);

bool leavesAnything(const JobDetails& details, const Execution& execution);

// The result as it stands once its files have come home, or have not. A run that ended by itself
// gets EndReason::Data unless all that it made is where it would have been at home.
RunResult afterDelivery(RunResult result, const KeptOutput& kept, const Placement& placement);

}  // namespace ferry
