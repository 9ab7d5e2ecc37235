// The room that a queue has, in this cluster or at a peer.
#pragma once

#include <algorithm>

#include "gateway/policy/hosts/host_pool.h"
#include "schema/logic/amounts.h"

namespace ferry {

// What one queue of one cluster can take. It points into the Capacity, and is valid only until that
// changes.
struct Room {
  Hosts hosts;  // As they were described, which tells what could ever run.
  // False while a large peer's host list is missing or out of date. Any job may then fit there.
  bool hostsKnown = true;
  // The same hosts, less the jobs that are there or on their way. If there are many, `quickPool`
  // has them in rounded figures. Both are null if no job is subtracted.
  const HostPool* exactPool = nullptr;
  const HostPool* quickPool = nullptr;
  std::uint64_t slots = 0;
  std::uint64_t freeSlots = 0;
  bool hasBacklog = false;
  std::uint64_t backlogJobs = 0;
  std::uint64_t backlogTasks = 0;
  std::span<const std::string> abilities;
  bool allowsExclusive = false;
  RunLimits ceilings;
  std::string_view problem;         // Not empty: the back end does not answer.
  std::uint64_t reservedSlots = 0;  // Idle slots of reservations. They are not in `freeSlots`.
  // A reservation is active or still to come, and there is no scheduler to keep other jobs out of
  // its way, so Ferry must.
  bool expectsReservation = false;
  std::uint64_t waitingTasks = 0;  // In the back end's queue.
  bool congested = false;          // Too many jobs are on their way there.
  // It goes up whenever hosts may have more free than before.
  std::uint64_t growth = 0;

  // The hosts on which to judge whether the job could ever run, and whether it can start now.
  [[nodiscard]] Hosts everFor(const JobClass& jobClass) const;
  [[nodiscard]] Hosts freeFor(const JobClass& jobClass) const;
  // It changes whenever the answer of fitsEver() may.
  [[nodiscard]] std::uint64_t sizes() const;
};

Room roomOf(const Hosts& hosts);
Room roomOf(const HostPool& exact, const HostPool& quick);

HostTraits hostTraitsOf(std::span<const std::string> abilities);

struct Load {
  std::uint64_t jobs = 0;
  std::uint64_t tasks = 0;

  void count(Sign sign, std::uint64_t itsTasks) {
    adjust(jobs, sign, 1);
    adjust(tasks, sign, itsTasks);
  }
};

}  // namespace ferry
