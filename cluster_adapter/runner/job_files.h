// The files of `bsub -f` and `-i`, between a job's working folder and its spool folder.
#pragma once

#include "cluster_adapter/runner/attempt_folder.h"

namespace ferry {

// Puts the job's input files where it expects them, and returns the path of its standard input.
// Called in the job's working folder. Throws std::exception with the cause.
std::string placeInputs(const AttemptFolder& folder, const RunSheet& sheet, const RunStart& start);

}  // namespace ferry
