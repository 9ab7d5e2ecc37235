#pragma once

#include "tests/bench/rig.h"

namespace ferry::bench {

// Copies a file to a job and back with `bsub -f`, and kills other jobs on that link meanwhile.
void measureLargeFile(std::uint64_t bytes, Scores& scores);

}  // namespace ferry::bench
