// Why a job waits, as values. logic/verdict_words.h has the words for them.
#pragma once

#include <string>
#include <vector>

#include "schema/types.h"

namespace ferry {

// The kind of thing that keeps a job from one cluster. The scheduler and the metrics go by this.
enum class Obstacle : std::uint8_t {
  None,
  Held,          // By its user.
  NoSlots,       // No room now.
  TooBig,        // No configured host fits, or the cluster cannot do what the job asks.
  Limit,         // A limit is reached, here or at the executor.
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
  Credentials,  // The job needs a credential that may not leave its origin.
};

// The exact cause, within an Obstacle. Each has a row in logic/verdict_words.cpp, which also shows
// what arguments it takes. A new one goes at the end.
enum class Cause : std::uint8_t {
  Unlisted,  // The sender is of another release; see Verdict::givenReason.
  // Queues, and the rules of this cluster.
  AwaitsScheduling,
  QueueGone,
  QueueInactive,
  OutsideWindow,
  GatewayDrained,
  PeerDrained,
  QueueOnlyForwards,
  LeftOutByClusters,
  NotInFwdUsers,
  NotInQueueUsers,
  GroupUnknown,
  LimitsGroupUnknown,
  LimitReached,
  DispatchLimitReached,
  LimitTooLow,
  // Slots and hosts.
  TooFewFreeSlots,
  SlotsReserved,
  SlotsKeptForOthers,
  TooFewSlots,
  QueueHasNoHosts,
  GatewayTooOld,
  AbilityMissing,
  ExclusiveRefused,
  AboveQueueLimit,
  NamedHostsLacking,
  SelectedHostsLacking,
  IdleHostsLacking,
  SpaceLacking,
  LayoutImpossible,
  HostSlotsLacking,
  HostSlotsTaken,
  OneHostLacking,
  OneHostTaken,
  MemoryLacking,
  MemoryTaken,
  GpusLacking,
  GpusTaken,
  // Reservations.
  ReservationElsewhere,
  ReservationGone,
  NotInReservation,
  ReservationTooSmall,
  ReservationNotActive,
  ReservationFull,
  // Links, and what can travel over them.
  NoPeerSection,
  LinkDown,
  BackendDown,
  PeerTooOldForFiles,
  FolderUnseen,
  HomeUnseen,
  FolderUnseenByCopy,
  HomeUnseenByCopy,
  NodeDoesNotSeeFolders,
  UsesCredential,
  HoldsCredential,
  // An executor's refusals.
  NotInRcvJobsFrom,
  RemoteQueueUnsupported,
  RemoteQueueClosed,
  RemoteQueueInactive,
  RemoteOutsideWindow,
  RemoteGatewayDrained,
  DrainedByRemote,
  RemoteDiskLow,
  OwnAccountUnknown,
  NoAccount,
  AccountLookupFailed,
  ServesOneUser,
  RootRefused,
  BelowMinUid,
  NotImported,
  NotInPeerUsers,
  AccountMustBeNamed,
  AdminMustBeNamed,
  NotInRemoteQueueUsers,
  // Launching.
  JobUnreadable,
  ContentNotFetched,
  LaunchFailed,
  NoHostFitsAnyMore,
  NeverStartedByBackend,
  LostSimilarJob,
  SimilarJobLimited,
  SimilarJobWaitedTooLong,
  // On the way.
  Forwarded,
  InRemoteQueue,
  ForwardedAndDisconnected,
  BeingRecalled,
  CopyingInputs,
  BeingStarted,
  InBackendQueue,
  InBackendQueueWithReason,
  BeingKilled,
  OriginUnheard,
  GreetingPeers,
  StoreRewound,
  // The job itself.
  HeldByUser,
  HeldAfterFailedLaunches,
  HeldAfterPreExec,
  HeldAfterRequeues,
  PausedAfterPreExec,
  PausedAfterRequeue,
  BeginTime,
  Dependency,
  DependencyNeverHolds,
  ArrayLimit,
  ElementsDiffer,
  // Workspaces, data and containers.
  WorkspaceUnmountable,
  NodeCannotMountWorkspace,
  NodeLacksRuntime,
  SpoolLacksRoom,
  OtherInputsTravel,
  InputsNearerElsewhere,
  // Job groups, and a site's own resources.
  JobGroupLimitReached,
  ResourceLacking,
  ResourceTaken,
};

inline constexpr std::size_t kMostVerdictArguments = 6;

// How far a copy has got.
struct Copied {
  std::uint64_t bytes = 0;
  std::uint64_t totalBytes = 0;  // 0: not known.

  auto operator<=>(const Copied&) const = default;
};

// Why one job does not start at one cluster. Make one with because().
struct Verdict {
  std::string cluster;
  std::string queue;
  Obstacle obstacle = Obstacle::None;
  Cause cause = Cause::Unlisted;
  std::vector<std::string> arguments;  // The names and figures that go with the cause.
  bool backlogFull = false;            // The job cannot wait at that cluster either.
  std::string source;                  // `file:line` of the rule, if any.
  WallTime plannedStart;               // When a plan or the back end expects the job to start.
  Copied inputs;                       // With CopyingInputs.
  // Gateways and commands of 0.2.0 exchange finished words in place of a cause. These are empty
  // unless the verdict comes from one of them, or goes to one.
  std::string givenReason;
  std::string givenDetail;
  std::string givenRemedy;

  auto operator<=>(const Verdict&) const = default;
};

}  // namespace ferry
