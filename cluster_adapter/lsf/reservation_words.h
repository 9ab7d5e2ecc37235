// Builds the command line that makes or changes a reservation in LSF.
#pragma once

#include "schema/orders.h"

namespace ferry::lsf {

// `brsvadd`, or `brsvmod` for one that `exists`, whose hosts stay as they are.
std::vector<std::string> reservationWords(const Booking& booking, bool exists, WallTime now);

}  // namespace ferry::lsf
