// What an executor is told of a job that is placed there.
#pragma once

#include "gateway/core/context.h"

namespace ferry {

// The job has a placement. A peer learns nothing of the credentials that stay here.
Forward forwardOf(const Context& context, const Job& job);

}  // namespace ferry
