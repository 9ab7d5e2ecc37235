// What can be told from one of this cluster's own jobs alone.
#pragma once

#include "gateway/core/state/life_cycle.h"
#include "gateway/policy/order/backlog.h"

namespace ferry {

// Unset while the job waits at this gateway.
inline Phase phaseOf(const Job& job) {
  return job.placement ? job.placement->execution.phase : Phase::Unset;
}

// For a job or an element, not for an array.
inline JobState unfinishedState(const Job& job) {
  return job.placement ? unfinishedState(job.placement->execution, job.intent)
                       : unfinishedState(Phase::Unset, job.intent);
}

// Whether the job is still to start, because it has not started yet or is being requeued.
inline bool isWaiting(const Job& job) {
  if (job.adopted) return false;
  return job.afterwards != AfterKill::End ||
         (job.intent != Intent::Kill && !hasStarted(phaseOf(job)));
}

// Whether it is placed at a peer.
inline bool isForwarded(const Job& job) {
  return job.placement && job.placement->cluster != job.placement->key.origin;
}

// An array's record stands for the elements that are inside it.
inline std::uint64_t jobsIn(const Job& job) { return job.elements ? job.elements->inside : 1; }

inline QueuePosition positionOf(const Job& job) {
  return {.at = job.standsAt ? job.standsAt : job.id, .job = job.key(), .shift = job.shift};
}

// Its job class, with as many tasks as its attempt may take.
inline std::shared_ptr<const JobClass> placedJobClass(const Job& job) {
  return withTasks(job.spec.jobClass, job.placement ? job.placement->tasks : 0);
}

inline LogSubject subjectOf(const Job& job) {
  return {toString(job.key().ref()), isForwarded(job) ? job.placement->cluster : "",
          job.spec.jobClass->user};
}

}  // namespace ferry
