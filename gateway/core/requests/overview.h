// The gateway at a glance, for `ferry top`, the doctor, the metrics and the status page.
#pragma once

#include "gateway/core/origin/origin.h"

namespace ferry {

// Its cost grows with the limits' counters and the users who wait, and not with the number of jobs.
Overview overviewOf(const Context& context, const MessageRouter& router, const Origin& origin);

}  // namespace ferry
