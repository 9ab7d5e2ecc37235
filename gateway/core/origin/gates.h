// Makes what a job waits for out of its -w, -ti and -b.
#pragma once

#include <variant>

#include "gateway/core/origin/origin.h"

namespace ferry {

using GateOrFailure = std::variant<std::shared_ptr<const Gate>, Failure>;

// Null if there is nothing to wait for. Names are those of the user's jobs, as they are now.
// For a job that exists, `self` keeps a name from meaning it, or a job that may wait for it.
GateOrFailure gateFor(const Context& context, const Origin& origin, const std::string& user,
                      const Submit& submit, JobId self = {});
// The same for the condition of `bwait`, which arrives as text.
GateOrFailure gateForCondition(const Context& context, const Origin& origin,
                               const std::string& user, std::string_view condition);

// Whether each of an array's elements waits for something of its own.
bool isPaired(const Gate& gate);

// An array's gate, which may be null, for the element in that place.
std::shared_ptr<const Gate> gateAt(const Origin& origin, std::shared_ptr<const Gate> gate,
                                   std::uint32_t place);

}  // namespace ferry
