// Decides which events need no turn of their own. A turn costs a synced write, and more than half
// of a job's events only record a change that nothing acts on.
#pragma once

#include "schema/orders.h"
#include "schema/peer.h"

namespace ferry {

// How long such an event waits for another event, whose turn it can then share.
inline constexpr Millis kTurnPatience{4};

// These return false for events that can lead to a job's start or end. A wrong `true` only delays
// the event by kTurnPatience.
bool canWait(const Frame& frame);
bool canWait(const Observation& observation);

}  // namespace ferry
