// Truncates the texts and lists that a peer sends, since they are kept in memory and copied into
// listings.
#pragma once

#include "schema/peer.h"

namespace ferry {

// It also makes sure that the execution has a result if its phase is Ended, and has none otherwise.
void truncateToBounds(Execution& execution, WallTime now);
void truncateToBounds(Summary& summary);
// The page's hosts are taken off `hostsAllowed`.
void truncateToBounds(HostPage& page, std::size_t& hostsAllowed);
void truncateToBounds(WaitReasons& reasons);

}  // namespace ferry
