// Why a job waits.
#pragma once

#include <string>

#include "schema/types.h"

namespace ferry {

// What keeps a job from one cluster.
enum class Obstacle : std::uint8_t {
  None,
  Held,          // By its user.
  NoSlots,       // No room now.
  TooBig,        // No configured host fits, or the cluster cannot do what the job asks.
  Limit,         // Any limit, here or at the executor.
  RemoteOnly,    // HOSTS=none.
  NotChosen,     // Left out by -clusters.
  FwdUsers,      // The user is outside FWD_USERS.
  GroupUnknown,  // A rule names a group whose members are not known.
  NoPeer,        // SNDJOBS_TO names a cluster that has no Peer section.
  LinkDown,
  NotReceiving,  // The target has no such queue, or its RCVJOBS_FROM leaves this cluster out.
  AccountRefused,
  LaunchFailed,
  NoQueue,    // The job's queue has left the configuration.
  InTransit,  // Placed, and not yet running.
  Rewound,    // The store may have been rewound, and a peer may have run the job since.
  DiskLow,
  // These arise only at the origin.
  Dependency,
  NeverSatisfied,
  BeginTime,
  ArrayLimit,
  QueueInactive,
  Files,        // The job is not portable, and the cluster does not see its folders.
  Credentials,  // It cannot do without a variable that stays at its origin.
};

// The scheduler's answer for one job and one cluster, in words.
struct Verdict {
  std::string cluster;
  std::string queue;
  Obstacle obstacle = Obstacle::None;
  std::string reason;     // Free of figures: clients read digits in `bjobs -p` as job ids.
  std::string detail;     // The figures, if any.
  std::string source;     // `file:line` of the rule, if any.
  std::string remedy;     // What would change the answer.
  WallTime plannedStart;  // By a plan, or as the back end estimates.

  auto operator<=>(const Verdict&) const = default;
};

}  // namespace ferry
