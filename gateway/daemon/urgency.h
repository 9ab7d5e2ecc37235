// Which events need no turn of their own. A turn costs a synced write, and more than half of those
// that a job causes would only record news that nobody acts on.
#pragma once

#include "schema/orders.h"
#include "schema/peer.h"

namespace ferry {

// How long such an event waits for another whose turn it can share.
inline constexpr Millis kTurnPatience{4};

// False for whatever may let a job start or end. A wrong answer costs time and nothing else.
bool canWait(const Frame& frame);
bool canWait(const Observation& observation);

}  // namespace ferry
