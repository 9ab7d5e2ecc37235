// What `scontrol` is told of a reservation.
#pragma once

#include "schema/orders.h"

namespace ferry::slurm {

// From 23.11 on, Slurm takes only the total.
enum class CoreCount : std::uint8_t { EachNode, Total };

// To make it, or to change one that `exists`, whose hosts stay as they are.
std::vector<std::string> reservationWords(const Booking& booking, bool exists, WallTime now,
                                          CoreCount count = CoreCount::EachNode);

}  // namespace ferry::slurm
