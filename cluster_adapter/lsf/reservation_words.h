// What LSF's commands are told of a reservation.
#pragma once

#include "schema/orders.h"

namespace ferry::lsf {

// `brsvadd`, or `brsvmod` for one that `exists`, whose hosts stay as they are.
std::vector<std::string> reservationWords(const Booking& booking, bool exists, WallTime now);

}  // namespace ferry::lsf
