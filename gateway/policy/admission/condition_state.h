// Whether a dependency holds.
#pragma once

#include <functional>

#include "schema/condition.h"
#include "schema/job_view.h"

namespace ferry {

// In an order that makes `&&` the lower of two, and `||` the higher. Only a requeue undoes the
// first or the last.
enum class ConditionState : std::uint8_t { Never, NotYet, ForNow, Holds };

// For one of the step's jobs. One that is not known passes no test.
ConditionState judge(const ConditionStep& step, const std::optional<JobView>& job);

// `ofStep` is asked about each step that is no operator, by its place in the condition.
ConditionState combine(const Condition& condition,
                       const std::function<ConditionState(std::size_t)>& ofStep);

}  // namespace ferry
