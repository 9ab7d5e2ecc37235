#include "gateway/config/readers/unhonoured_keys.h"

#include <array>
#include <span>

#include "gateway/config/parse/text.h"

namespace ferry::conf {
namespace {

// Keys that only order, preempt or place jobs, or that tune LSF's own daemons, are not listed here,
// since they can be ignored as hints.
constexpr auto kJobChangingKeys = std::to_array<std::string_view>(
    {// These say what runs, in what surroundings and as whom.
     "EXEC_DRIVER", "DOCKER_IMAGE", "JOB_STARTER", "ENV_VARS", "JOB_CWD", "PRE_EXEC", "POST_EXEC",
     "HOST_PRE_EXEC", "HOST_POST_EXEC", "WATCHDOG", "ESUB_METHOD", "CSM_REQ", "NETWORK_REQ",
     "DJOB_ENV_SCRIPT", "DEFAULT_EXTSCHED", "MANDATORY_EXTSCHED", "BIND_JOB",
     // These limit what a job may use.
     "TASKLIMIT", "PROCLIMIT", "JOB_SIZE_LIST", "HOSTLIMIT_PER_JOB", "MEMLIMIT_TYPE",
     // These say how a job is signalled, and what its end means.
     "JOB_CONTROLS", "SUSPEND_CONTROL", "RESUME_CONTROL", "TERMINATE_CONTROL", "TERMINATE_WHEN",
     "RTASK_GONE_ACTION", "DJOB_COMMFAIL_ACTION", "REQUEUE_EXIT_VALUES", "SUCCESS_EXIT_VALUES",
     "MAX_JOB_REQUEUE", "MAX_PREEXEC_RETRY", "CHKPNT", "CHKPNT_DIR", "CHKPNT_METHOD",
     "CHKPNT_PERIOD", "CHKPNT_INITPERIOD", "RESIZABLE_JOBS", "RESIZE_NOTIFY_CMD"});

constexpr auto kJobChangingParams = std::to_array<std::string_view>({"DEFAULT_JOB_CWD"});

std::string readEachUnhonoured(Fields& fields, std::span<const std::string_view> keys) {
  std::string reason;
  for (const std::string_view key : keys) {
    const std::string problem =
        fields.readOrWarn(key, "jobs that it applies to are refused", [](const Entry& entry) {
          if (!turnsNothingOn(entry.value)) throw BadValue("Ferry does not support this key");
        });
    if (reason.empty()) reason = problem;
  }
  return reason;
}

}  // namespace

bool turnsNothingOn(std::string_view value) {
  constexpr auto kOff = std::to_array<std::string_view>({"N", "NO", "NONE", "UNLIMITED"});
  return isPlaceholder(value) || isOneOf(upperCase(value), kOff);
}

bool changesJobs(std::string_view key) { return isOneOf(key, kJobChangingKeys); }

std::string readUnhonouredKeys(Fields& fields) {
  return readEachUnhonoured(fields, kJobChangingKeys);
}

std::string readUnhonouredParams(Fields& fields) {
  return readEachUnhonoured(fields, kJobChangingParams);
}

}  // namespace ferry::conf
