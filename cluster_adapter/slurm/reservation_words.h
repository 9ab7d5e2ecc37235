// What `scontrol` is told of a reservation.
#pragma once

#include "schema/orders.h"

namespace ferry::slurm {

// To make it, or to change one that `exists`, whose hosts stay as they are.
std::vector<std::string> reservationWords(const Booking& booking, bool exists, WallTime now);

}  // namespace ferry::slurm
