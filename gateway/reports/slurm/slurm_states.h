// A job's state, its reason to wait and its exit status, in Slurm's terms.
#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "schema/client.h"

namespace ferry {

// Those that a job of Ferry's can have.
enum class SlurmState : std::uint8_t {
  Pending,
  Running,
  Suspended,
  Completing,  // It has been told to end.
  Completed,
  Cancelled,
  Failed,
  Timeout,
  NodeFail,
  OutOfMemory,
};

inline bool hasEnded(SlurmState state) { return state >= SlurmState::Completed; }
std::string_view longNameOf(SlurmState state);   // `PENDING`.
std::string_view shortNameOf(SlurmState state);  // `PD`.

// Reads long and short names in any letter case, and `all`. Slurm's other states are accepted and
// left out. Throws syntax::Error.
std::set<SlurmState> parseSlurmStates(std::span<const std::string> names);

// Ferry's states in which a job can have one of these.
std::vector<JobState> jobStatesFor(const std::set<SlurmState>& states);

SlurmState slurmStateOf(const JobView& job);

// `Resources`, `NonZeroExitCode` or `None`, and so on. A job that waits needs its verdicts.
std::string_view slurmReasonOf(const JobView& job);

struct SlurmExit {
  int code = 0;
  int signal = 0;

  [[nodiscard]] std::string text() const;  // `3:0` or `0:9`.
};

// How the job's script ended. It is not zero for a job that failed, whatever the cause.
SlurmExit slurmExitOf(const JobView& job);

// The request to kill the job's last run, or null.
const JobEvent* killRequestOf(const JobView& job);

std::uint32_t restartsOf(const JobView& job);

// Why a job was not cancelled, held or requeued.
std::string_view slurmRefusalText(ControlOutcome outcome);

}  // namespace ferry
