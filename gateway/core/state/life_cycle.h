// The parts of a job's life that are the same at its origin and at its executor.
#pragma once

#include "gateway/core/log_line.h"
#include "schema/client.h"
#include "schema/peer.h"
#include "schema/records.h"

namespace ferry {

// How long a folder outlasts its job, so that `bpeek -f` can read to the end.
inline constexpr Seconds kLinger{5};

// Signals travel by their numbers on Linux.
inline constexpr std::int32_t kSignalInterrupt = 2;
inline constexpr std::int32_t kSignalKill = 9;
inline constexpr std::int32_t kSignalTerminate = 15;
inline constexpr std::size_t kMaxQueuedSignals = 64;

inline bool isOver(Phase phase) { return phase == Phase::Ended || phase == Phase::Returned; }
inline bool isAlive(Phase phase) { return phase == Phase::Running || phase == Phase::Suspended; }
inline bool holdsSlots(Phase phase) { return phase == Phase::Starting || isAlive(phase); }
inline bool hasStarted(Phase phase) { return isAlive(phase) || phase == Phase::Ended; }

inline WallTime startTimeOf(const Execution& execution) {
  return execution.start ? execution.start->time : WallTime();
}

// Returns a copy of the job class with `tasks` tasks, or the class itself if it has at least so
// many.
std::shared_ptr<const JobClass> withTasks(std::shared_ptr<const JobClass> jobClass,
                                          std::uint32_t tasks);

// A job whose process has ended still counts as running, until its files are written.
JobState unfinishedState(Phase phase, Intent intent);
// The same, but it tells SSUSP from USUSP.
JobState unfinishedState(const Execution& execution, Intent intent);

// Appends an event. If the job has too many, one from the middle is dropped, so that the first and
// the latest are kept.
void addEvent(std::vector<JobEvent>& events, JobEvent event);

// Adds the event, if any, that a change of phase amounts to.
void addPhaseEvent(std::vector<JobEvent>& events, Phase before, const Execution& after,
                   WallTime now);

// The reason itself if a kill can have it, and else Admin. A peer's word is not trusted further.
EndReason asKillReason(EndReason reason);

bool isRequeue(EndReason reason);

// One user's request about one job.
struct Command {
  const ControlJobs& request;
  const std::string& user;
  bool byAdmin = false;

  [[nodiscard]] bool requeues() const {
    return request.action == Action::Requeue || request.action == Action::RequeueHeld;
  }
};

// The outcome, if the user may not control the job or the request has already been carried out.
std::optional<ControlOutcome> checkCommand(const Command& command, const JobClass& jobClass,
                                           const std::vector<JobEvent>& events);

// What a command amounts to for one job.
struct ControlDecision {
  ControlOutcome outcome = ControlOutcome::Accepted;
  std::optional<Control> control;  // Without its key. Absent: there is nothing to do.
  JobEvent event;
};

ControlDecision decideControl(const Command& command, const JobClass& jobClass, Phase phase,
                              Intent intent, const std::vector<JobEvent>& events, WallTime now);

}  // namespace ferry
