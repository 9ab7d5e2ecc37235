#include "schema/logic/retry_rules.h"

#include <algorithm>

namespace ferry {

bool callsForRetry(const JobDetails& details, const RunResult& result) {
  if (result.reason == EndReason::PreExecFailed)
    return !details.preExec.empty() && result.exitCode != kPreExecAbortCode;
  if (result.reason != EndReason::None || !result.hasExitCode) return false;
  const RequeueRule& rule = details.requeue;
  const bool listed = std::ranges::find(rule.codes, result.exitCode) != rule.codes.end();
  return rule.all ? !listed && result.exitCode != 0 : listed;
}

}  // namespace ferry
