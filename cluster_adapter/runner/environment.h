// The environment that a job starts with.
#pragma once

#include <string>
#include <vector>

#include "schema/helper.h"

namespace ferry {

// The submitted environment, less what described the place of submission, plus what describes this
// run. `inherited` is the runner's own environment, which holds the back end's variables.
std::vector<std::string> jobEnvironment(const Assignment& assignment, const RunStart& start,
                                        const std::string& hostFile,
                                        const std::vector<std::string>& inherited);

}  // namespace ferry
