// Turns the options of `sbatch` into a submission. Where `bsub` has an option of the same meaning,
// the submission is given that, so the site's hooks and `bmod` treat the job like any other.
#pragma once

#include <string>
#include <vector>

#include "gateway/syntax/slurm/given_options.h"
#include "gateway/syntax/submit/submission.h"

namespace ferry::syntax {

// What a translation needs beyond the options, since nothing here reads a clock or asks a gateway.
struct SlurmSubmitter {
  std::string user;
  std::string shell;  // The user's login shell, as an absolute path.
  WallTime now;
  WallTime (*calendar)(const TimePattern&) = nullptr;  // As in ParsedSubmission.
  std::string defaultName;
  std::string scriptPath;
  std::vector<std::string> scriptArguments;
  std::vector<StatedStep> dependency;  // What --dependency has been resolved to.
  Interaction interaction = Interaction::None;
};

// The result has no script yet. Throws Error, also for an option that Ferry cannot honour.
ParsedSubmission translateSlurmOptions(const GivenOptions& given, const SlurmSubmitter& submitter);

// Long names with blanks between them. The first options would change what a job does, and the
// others only how soon or how fast it runs.
inline constexpr std::string_view kRefusedSlurmOptions =
    "batch bb bbf cluster-constraint container container-id deadline export-file "
    "extra-node-info gid gpus-per-socket mcs-label network nodefile oom-kill-step reboot "
    "resv-ports test-only tres-per-task uid";
inline constexpr std::string_view kUnusedSlurmOptions =
    "acctg-freq consolidate-segments contiguous core-spec cores-per-socket cpu-freq delay-boot "
    "extra get-user-env gpu-freq gres-flags hint mem-bind nice no-kill ntasks-per-core "
    "ntasks-per-socket overcommit oversubscribe prefer priority profile qos segment "
    "sockets-per-node spread-job spread-segments stepmgr switches thread-spec threads-per-core "
    "time-min use-min-nodes wait-all-nodes wckey";

}  // namespace ferry::syntax
