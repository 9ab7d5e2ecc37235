// Implements `bsub -pack`, which submits a job for each line of a file.
#pragma once

#include <string>

#include "gateway/commands/session.h"

namespace ferry {

// Returns bsub's exit code. It throws only before the first job is submitted.
int submitPack(Session& session, const std::string& path);

}  // namespace ferry
