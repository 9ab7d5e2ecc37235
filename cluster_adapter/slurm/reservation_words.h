// Builds the `scontrol` command line that makes or changes a reservation.
#pragma once

#include "cluster_adapter/slurm/node_table.h"

namespace ferry::slurm {

// How CoreCnt is written. From 23.11 on, Slurm takes only the total.
enum class CoreCount : std::uint8_t { EachNode, Total };

// Makes the reservation, or changes one that `exists`, whose hosts then stay as they are.
std::vector<std::string> reservationWords(const Booking& booking, const NodeTable& nodes,
                                          bool exists, WallTime now,
                                          CoreCount count = CoreCount::EachNode);

}  // namespace ferry::slurm
