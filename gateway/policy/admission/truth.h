// Whether a dependency holds.
#pragma once

#include <functional>

#include "schema/condition.h"

namespace ferry {

// In an order that makes `&&` the lower of two, and `||` the higher. Only a requeue undoes the
// first or the last.
enum class Truth : std::uint8_t { Never, NotYet, ForNow, Holds };

// For one of the step's jobs. One that is not known passes no test.
Truth judge(const ConditionStep& step, const std::optional<JobView>& job);

// `ofStep` is asked about each step that is no operator, by its place in the condition.
Truth combine(const Condition& condition, const std::function<Truth(std::size_t)>& ofStep);

}  // namespace ferry
