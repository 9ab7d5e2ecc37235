// Checks the log of state changes, which the API serves as events.
#pragma once

#include "tests/simulation/memory_store.h"

namespace ferry::sim {

// Call it before `changes` are applied to the disk. Throws Violation unless their StateChanges
// follow the disk's last, and tell of each job whose state they change.
void checkStateChanges(const std::string& cluster, const Disk& disk,
                       std::span<const Change> changes);

}  // namespace ferry::sim
