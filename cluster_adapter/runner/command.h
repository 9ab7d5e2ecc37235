// Prepares the runner's child process, and executes the job's command in it.
#pragma once

#include "cluster_adapter/runner/job/console.h"
#include "cluster_adapter/runner/limits/cpu_binding.h"
#include "cluster_adapter/spool/attempt_folder.h"

namespace ferry {

// What is known of a run before its folder has been chosen.
RunStart plannedStart(const JobManifest& manifest, pid_t pid);

// The folder's request as it is now, whatever an NFS client has cached. Throws std::system_error.
RunRequest freshRequest(const AttemptFolder& folder);

// Called in the runner's new child, so that a path that hangs holds up only a process that the
// runner can kill. Sends a RunStatus on the socket `runner` once the working folder is chosen, and
// another, whose result has a reason and a message, if the command cannot be started.
[[noreturn]] void becomeCommand(const AttemptFolder& folder, const Assignment& assignment,
                                int runner, const OutputRelay& output,
                                const std::optional<Console>& console,
                                const std::optional<CpuBinding>& binding);

// The same for the command of `bsub -Ep`, in the folder where the job ran.
[[noreturn]] void becomePostExec(const AttemptFolder& folder, const Assignment& assignment,
                                 const RunStatus& ended);

}  // namespace ferry
