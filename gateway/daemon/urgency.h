// Which events need no turn of their own. A turn costs a synced write, and more than half of those
// that a job causes would only record news that nobody acts on.
#pragma once

#include "schema/orders.h"
#include "schema/peer.h"

namespace ferry {

// How long such an event waits for another whose turn it can share.
inline constexpr Millis kTurnPatience{4};

// False for the usual steps towards a start or an end. A wrong answer costs only that time.
bool canWait(const Frame& frame);
bool canWait(const Observation& observation);

}  // namespace ferry
