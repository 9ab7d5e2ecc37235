// Job scripts that were written for another scheduler.
#pragma once

#include <string_view>

namespace ferry::syntax {

// Throws Error if the script has another scheduler's directives and no #BSUB line, since it would
// run without the tasks, limits and devices that it asks for.
void refuseForeignScript(std::string_view script);

}  // namespace ferry::syntax
