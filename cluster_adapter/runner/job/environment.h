// The environment that a job starts with.
#pragma once

#include <array>

#include "cluster_adapter/runner/parallel/allocation.h"
#include "cluster_adapter/spool/attempt_folder.h"

namespace ferry {

// Names the attempt's folder, where `blaunch` learns of its job.
inline constexpr std::string_view kJobFolderVariable = "FERRY_JOB_SPOOL";

// What a back end sets anew on each host.
inline constexpr std::array<std::string_view, 5> kHostVariables = {
    "CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL", "ZE_AFFINITY_MASK",
    "SLURMD_NODENAME"};

// The submitted environment, less what described the place of submission, plus what describes this
// run. `inherited` is the runner's own environment, which holds the back end's variables. Throws
// std::system_error.
Variables jobEnvironment(const AttemptFolder& folder, const Assignment& assignment,
                         const RunStart& start, const Variables& inherited);

// Does to `variables` what a site's prologs and plugins have done to `before` to make it `after`.
void takeChanges(const Variables& before, const Variables& after, Variables& variables);

// Gives kHostVariables the values that they have in `inherited`, or none.
void takeHostVariables(const Variables& inherited, Variables& variables);

}  // namespace ferry
