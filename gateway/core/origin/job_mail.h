// Which mail a job's start and end call for.
#pragma once

#include "gateway/core/context.h"

namespace ferry {

// The job's placement has its start.
void mailStart(Context& context, const Job& job);

void mailEnd(Context& context, const Job& job, const RunResult& result, const KeptOutput& kept);

}  // namespace ferry
