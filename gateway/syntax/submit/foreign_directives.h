// Job scripts that were written for another scheduler.
#pragma once

#include <string_view>

namespace ferry::syntax {

enum class Submitter : bool { Bsub, Sbatch };

// Throws Error if the script has another scheduler's directives and none of the submitter's own,
// since it would run without the tasks, limits and devices that it asks for.
void refuseForeignScript(std::string_view script, Submitter submitter);

}  // namespace ferry::syntax
