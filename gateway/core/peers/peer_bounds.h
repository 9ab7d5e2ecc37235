// A peer's words are kept in memory and copied into listings, so they are cut to size first.
#pragma once

#include "schema/peer.h"

namespace ferry {

// Also gives an ended execution a result, and takes it from any other.
void truncateToBounds(Execution& execution, WallTime now);
void truncateToBounds(Summary& summary);
void truncateToBounds(WaitReasons& reasons);

}  // namespace ferry
