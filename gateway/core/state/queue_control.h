// Opening, closing, activating and inactivating queues, and draining peers or the gateway.
#pragma once

#include "gateway/core/executor/executor.h"
#include "gateway/core/origin/origin.h"

namespace ferry {

// Puts the states of the stored identity in force.
void restoreQueueStates(Context& context);

ReplyBody controlQueues(Context& context, Origin& origin, Executor& executor,
                        const std::string& caller, const ControlQueues& request);

// Returns the refusal, if there is one.
std::optional<Failure> drain(Context& context, Origin& origin, Executor& executor,
                             const std::string& caller, const Drain& request);

// After a queue has stopped or begun to take or start jobs.
void followQueueStates(Context& context, Origin& origin, Executor& executor);

}  // namespace ferry
