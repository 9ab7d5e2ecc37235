// An attempt as the executor's own users see it.
#pragma once

#include "gateway/core/executor/attempt_table.h"

namespace ferry {

// For a received job. It has no verdicts.
JobView viewOf(const Context& context, const AttemptEntry& entry);

// For an attempt that has not started.
Verdict whyWaiting(const Context& context, const SchedulingTables& tables,
                   const AttemptTable& attempts, const AttemptEntry& entry);

}  // namespace ferry
