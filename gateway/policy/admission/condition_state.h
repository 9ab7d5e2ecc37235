// Evaluates a dependency against the states of the jobs that it names.
#pragma once

#include <functional>

#include "schema/condition.h"
#include "schema/job_view.h"

namespace ferry {

// ForNow means that the condition holds but may cease to, and Holds that it holds for good. Only a
// requeue can undo Never or Holds. The order makes `&&` the lower of two states, and `||` the
// higher.
enum class ConditionState : std::uint8_t { Never, NotYet, ForNow, Holds };

// Applies the step's test to one of its jobs. A job that is not known gives Never.
ConditionState judge(const ConditionStep& step, const std::optional<JobView>& job);

// Evaluates the whole condition. `ofStep` is called with the index of each step that is not an
// operator, and returns that step's state.
ConditionState combine(const Condition& condition,
                       const std::function<ConditionState(std::size_t)>& ofStep);

}  // namespace ferry
