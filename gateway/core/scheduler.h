// Walks the backlog in order of priority and places every job that has somewhere to go.
#pragma once

#include "gateway/core/executor.h"
#include "gateway/core/origin.h"

namespace ferry {

// Looks at every bucket if Context::roomChanged is set, and otherwise only at the new ones: each
// of the others was held back when it was last looked at.
void schedule(Context& context, Post& post, Origin& origin, Executor& executor);

}  // namespace ferry
