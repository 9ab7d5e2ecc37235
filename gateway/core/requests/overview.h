// The gateway at a glance, for `ferry top`, the doctor, the metrics and the status page.
#pragma once

#include "gateway/core/origin/job_table.h"

namespace ferry {

// Its cost grows with the limits' counters and the users who wait, and not with the number of jobs.
Overview overviewOf(const Context& context, const SchedulingTables& tables,
                    const MessageRouter& router, const JobTable& jobs);

}  // namespace ferry
