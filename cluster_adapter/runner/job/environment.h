// The environment that a job starts with.
#pragma once

#include "cluster_adapter/runner/backend_node.h"

namespace ferry {

// Names the attempt's folder, where `blaunch` learns of its job.
inline constexpr std::string_view kJobFolderVariable = "FERRY_JOB_SPOOL";

// The submitted environment, less what described the place of submission, plus what describes this
// run. `inherited` is the runner's own environment, which holds the back end's variables. Throws
// std::system_error.
Variables jobEnvironment(const AttemptFolder& folder, const Assignment& assignment,
                         const RunStart& start, const Variables& inherited);

// Applies to `variables` the changes from `before` to `after`, which the back end and a site's
// prologs and plugins have made.
void takeChanges(const BackendNode& node, const Variables& before, const Variables& after,
                 Variables& variables);

// Sets the variables that differ from host to host, such as the visible GPUs, as `inherited` has
// them. Those that it lacks are removed.
void takeHostVariables(const BackendNode& node, const Variables& inherited, Variables& variables);

}  // namespace ferry
