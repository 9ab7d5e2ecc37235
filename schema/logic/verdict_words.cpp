#include "schema/logic/verdict_words.h"

#include <fmt/core.h>

#include <array>

namespace ferry {
namespace {

// `{0}` is the verdict's first argument, and so on.
struct CauseRow {
  Cause cause;
  Obstacle obstacle;
  const char* reason;
  const char* detail;
  const char* remedy;
};

constexpr const char* kMakePortable =
    R"(name its files to make it portable: bsub -f "INPUT >" -f "RESULT <" ...; )"
    "or take the whole project along: ferry workspace init; "
    "if it needs none: bmod -clusters {0} JOB";
constexpr const char* kUseRelativeNames =
    R"(give each REMOTE a relative name: bsub -f "/path/INPUT > INPUT" ...)";
constexpr const char* kMendLaunches =
    "mend its spool folder or its back end; the job is tried again";
constexpr const char* kLeaveReservation = "take the job out of it with `bmod -Un`";
constexpr const char* kReservationUse =
    "{0} has {1} slots, of which {2} are in use, and the job needs {3}";
constexpr const char* kBringLinkUp = "bring the link up; `ferry status` says what is known of it";
constexpr const char* kNameTheAccount = "name the account in USERS in the Peer section there";
// The remedy depends on whether the hosts are lacking for good, or only for now.
constexpr const char* kWaitOrAskForLess = nullptr;

constexpr auto kCauses = std::to_array<CauseRow>({
    {Cause::Unlisted, Obstacle::None, "", "", ""},
    {Cause::AwaitsScheduling, Obstacle::None, "New job is waiting for scheduling", "", ""},
    {Cause::QueueGone, Obstacle::NoQueue, "Queue <{0}> is no longer configured", "",
     "move the job with bswitch, or put the queue back in lsb.queues"},
    {Cause::QueueInactive, Obstacle::QueueInactive, "The queue is inactivated by the administrator",
     "", "wait for `badmin qact {0}`, or bswitch the job"},
    {Cause::OutsideWindow, Obstacle::QueueInactive, "The queue is inactivated by its time windows",
     "{0}", "wait for them to open, or bswitch the job"},
    {Cause::GatewayDrained, Obstacle::QueueInactive, "The gateway is drained by the administrator",
     "", "wait for `ferry resume`"},
    {Cause::PeerDrained, Obstacle::QueueInactive,
     "The remote cluster is drained by the administrator", "", "wait for `ferry resume {0}`"},
    {Cause::QueueOnlyForwards, Obstacle::RemoteOnly,
     "The queue has HOSTS=none, so it only forwards", "", "use a queue that has hosts"},
    {Cause::LeftOutByClusters, Obstacle::NotChosen,
     "The job's -clusters option leaves this cluster out", "",
     "take the option off with `bmod -clustersn`"},
    {Cause::NotInFwdUsers, Obstacle::FwdUsers, "User <{0}> is not in FWD_USERS of queue <{1}>", "",
     "add the user to FWD_USERS"},
    {Cause::NotInQueueUsers, Obstacle::AccountRefused, "User <{0}> is not in USERS of queue <{1}>",
     "", "add the user to USERS"},
    {Cause::GroupUnknown, Obstacle::GroupUnknown,
     "Group <{0}>, which {1} depends on, cannot be looked up", "",
     "mend the name service or egroup, then run badmin reconfig"},
    {Cause::LimitsGroupUnknown, Obstacle::GroupUnknown,
     "Group <{0}>, which limit <{1}> depends on, cannot be looked up", "",
     "mend the name service or egroup, then run badmin reconfig"},
    {Cause::LimitReached, Obstacle::Limit, "{0} limit <{1}> has been reached",
     "{2} of {3} {4} in use, and the job needs {5}",
     "wait for a job under this limit to end, or raise {0}"},
    {Cause::DispatchLimitReached, Obstacle::Limit, "{0} limit <{1}> has been reached",
     "{2} of {3} {4} in use, and the job needs {5}",
     "wait for the next cycle (JOB_SCHEDULING_INTERVAL), or raise {0}"},
    {Cause::LimitTooLow, Obstacle::Limit, "{0} limit <{1}> has been reached",
     "{2} of {3} {4} in use, and the job needs {5}", "raise {0}"},
    {Cause::TooFewFreeSlots, Obstacle::NoSlots, "Not enough job slots are free",
     "{0} of {1} free, and the job needs {2}", "wait for jobs there to end"},
    {Cause::SlotsReserved, Obstacle::NoSlots, "The idle slots belong to an advance reservation",
     "{0} are reserved and {1} free, and the job needs {2}",
     "wait for other jobs or the reservation to end; `brsvs` lists it"},
    {Cause::SlotsKeptForOthers, Obstacle::NoSlots,
     "The free slots are kept for a planned job or a reservation, which this job would delay", "",
     "give it a run limit (-W) that ends sooner; `bjobs -plan` and `brsvs` say when"},
    {Cause::TooFewSlots, Obstacle::TooBig, "The job needs more slots than the cluster has",
     "it has {0}, and the job needs {1}", "ask for fewer tasks, or add slots there"},
    {Cause::QueueHasNoHosts, Obstacle::TooBig, "The job needs more slots than the cluster has",
     "it has {0}, and the job needs {1}",
     "give the queue there a BACKEND_QUEUE that exists and has hosts"},
    {Cause::GatewayTooOld, Obstacle::TooBig,
     "The cluster's gateway is too old for what the job asks", "it has no {0}",
     "upgrade Ferry there"},
    {Cause::AbilityMissing, Obstacle::TooBig,
     "The cluster's back end cannot express what the job asks", "it has no {0}",
     "submit the job without {0}"},
    {Cause::ExclusiveRefused, Obstacle::TooBig, "The queue there does not accept exclusive jobs",
     "", "give it EXCLUSIVE = Y, or submit the job without -x"},
    {Cause::AboveQueueLimit, Obstacle::TooBig, "The job's {0} is above what the queue there allows",
     "it allows {1}, and the job has {2}", "give the job a lower limit"},
    {Cause::NamedHostsLacking, Obstacle::TooBig, "Not enough hosts are named by -m", "{0}",
     kWaitOrAskForLess},
    {Cause::SelectedHostsLacking, Obstacle::TooBig, "Not enough hosts satisfy the job's select[]",
     "{0}", kWaitOrAskForLess},
    {Cause::IdleHostsLacking, Obstacle::TooBig, "Not enough hosts are idle, as -x needs", "",
     kWaitOrAskForLess},
    {Cause::SpaceLacking, Obstacle::TooBig,
     "Not enough hosts have the tmp or swp space that the job reserves", "{0}", kWaitOrAskForLess},
    {Cause::LayoutImpossible, Obstacle::TooBig, "Not enough hosts allow the job's layout", "{0}",
     kWaitOrAskForLess},
    {Cause::HostSlotsLacking, Obstacle::TooBig, "Not enough hosts that suit the job have the slots",
     "it needs {0}", kWaitOrAskForLess},
    {Cause::HostSlotsTaken, Obstacle::NoSlots, "Not enough hosts that suit the job have free slots",
     "it needs {0}", kWaitOrAskForLess},
    {Cause::OneHostLacking, Obstacle::TooBig, "Not enough hosts that suit the job have the slots",
     "it needs {0} on one host", kWaitOrAskForLess},
    {Cause::OneHostTaken, Obstacle::NoSlots, "Not enough hosts that suit the job have free slots",
     "it needs {0} on one host", kWaitOrAskForLess},
    {Cause::MemoryLacking, Obstacle::TooBig,
     "Not enough hosts have the memory that the job reserves", "{0}; no host has more than {1}",
     kWaitOrAskForLess},
    {Cause::MemoryTaken, Obstacle::NoSlots,
     "Not enough hosts have the memory free that the job reserves",
     "{0}; no host has more than {1} free", kWaitOrAskForLess},
    {Cause::GpusLacking, Obstacle::TooBig, "Not enough hosts have the GPUs that the job asks for",
     "{0}; no host has more than {1}", kWaitOrAskForLess},
    {Cause::GpusTaken, Obstacle::NoSlots,
     "Not enough hosts have the GPUs free that the job asks for",
     "{0}; no host has more than {1} free", kWaitOrAskForLess},
    {Cause::ReservationElsewhere, Obstacle::NotChosen,
     "The job's reservation is at another cluster", "", kLeaveReservation},
    {Cause::ReservationGone, Obstacle::NotReceiving,
     "Specified reservation does not exist, has expired or has been deleted", "{0}",
     kLeaveReservation},
    {Cause::NotInReservation, Obstacle::AccountRefused, "User <{1}> cannot use the reservation",
     "{0}", "have the user added with `brsvmod -u`"},
    {Cause::ReservationTooSmall, Obstacle::TooBig, "The job does not fit its reservation",
     kReservationUse, kLeaveReservation},
    {Cause::ReservationNotActive, Obstacle::NoSlots, "The job's reservation is not active yet",
     "{0}", "wait for it to begin; `brsvs` says when"},
    {Cause::ReservationFull, Obstacle::NoSlots,
     "Not enough slots of the job's reservation are free", kReservationUse,
     "wait for jobs in it to end"},
    {Cause::NoPeerSection, Obstacle::NoPeer, "SNDJOBS_TO names a cluster that has no Peer section",
     "", "add the output of its `ferry card` to ferry.conf"},
    {Cause::LinkDown, Obstacle::LinkDown, "Remote queue is disconnected", "", kBringLinkUp},
    {Cause::BackendDown, Obstacle::LinkDown, "The cluster's own scheduler does not answer", "{0}",
     "have that cluster's administrator bring its scheduler up"},
    {Cause::PeerTooOldForFiles, Obstacle::Files,
     "The remote gateway's release is too old to keep this job's files safe", "",
     "upgrade it; until then SHARED_FS = Y, if both see the same files, lets jobs without -f and "
     "-cwd go"},
    {Cause::FolderUnseen, Obstacle::Files,
     "The remote cluster does not see the job's folder, and the job is not portable", "",
     kMakePortable},
    {Cause::HomeUnseen, Obstacle::Files,
     "The remote cluster does not see the user's home folder, and the job is not portable", "",
     kMakePortable},
    {Cause::FolderUnseenByCopy, Obstacle::Files,
     "The remote cluster does not see the job's folder, and -f has the job use a file of its "
     "user's by an absolute path",
     "", kUseRelativeNames},
    {Cause::HomeUnseenByCopy, Obstacle::Files,
     "The remote cluster does not see the user's home folder, and -f has the job use a file of its "
     "user's by an absolute path",
     "", kUseRelativeNames},
    {Cause::NodeDoesNotSeeFolders, Obstacle::Files, "The node does not see the job's folders", "",
     ""},
    {Cause::UsesCredential, Obstacle::Credentials,
     "The job uses a variable that looks like a credential, which stays here", "{0}",
     "submit it with -env \"all, {0}\" to send it; or set SEND_SECRETS = Y for that peer"},
    {Cause::HoldsCredential, Obstacle::Credentials,
     "A variable that looks like a credential stays here, and the job is not portable", "{1}",
     "submit it with -env \"all, {0}\" to send it, or -env \"all, ~{0}\" to drop it; make it "
     "portable with -f; or set SEND_SECRETS = Y for that peer"},
    {Cause::NotInRcvJobsFrom, Obstacle::NotReceiving,
     "Remote queue is not configured to accept jobs from this cluster (RCVJOBS_FROM)", "",
     "give queue {0} there RCVJOBS_FROM = {1}"},
    {Cause::RemoteQueueUnsupported, Obstacle::NotReceiving,
     "Remote queue has a key that Ferry does not support", "{0}", "remove that line there"},
    {Cause::RemoteQueueClosed, Obstacle::NotReceiving, "Remote queue is closed", "",
     "run `badmin qopen {0}` there"},
    {Cause::RemoteQueueInactive, Obstacle::NotReceiving, "Remote queue is inactive", "",
     "run `badmin qact {0}` there"},
    {Cause::RemoteOutsideWindow, Obstacle::NotReceiving,
     "Remote queue is inactivated by its time windows", "",
     "wait for DISPATCH_WINDOW and RUN_WINDOW to open there"},
    {Cause::RemoteGatewayDrained, Obstacle::NotReceiving, "The remote gateway is drained", "",
     "run `ferry resume` there"},
    {Cause::DrainedByRemote, Obstacle::NotReceiving, "The remote gateway has drained this cluster",
     "", "run `ferry resume {0}` there"},
    {Cause::RemoteDiskLow, Obstacle::DiskLow, "The remote gateway is short of disk space", "",
     "free some there"},
    {Cause::OwnAccountUnknown, Obstacle::AccountRefused,
     "The gateway does not know the job's account", "",
     "make the account on the gateway's host, or mend its name service"},
    {Cause::NoAccount, Obstacle::AccountRefused,
     "Permission denied: the remote cluster has no account <{0}>", "",
     "make the account there, or map the user with UserMap"},
    {Cause::AccountLookupFailed, Obstacle::AccountRefused,
     "Account <{0}> cannot be looked up at the remote cluster", "", "mend the name service there"},
    {Cause::ServesOneUser, Obstacle::AccountRefused,
     "The gateway runs as <{0}> and serves only that user", "",
     "run that gateway as root, or map the user to <{0}> with UserMap"},
    {Cause::RootRefused, Obstacle::AccountRefused,
     "Root may run jobs only with LSF_ROOT_USER=Y in lsf.conf", "",
     "submit as another user, map root to one with UserMap, or set LSF_ROOT_USER=Y there"},
    {Cause::BelowMinUid, Obstacle::AccountRefused,
     "Permission denied: the uid of account <{0}> is below MIN_UID", "uid {1}, MIN_UID {2}",
     "lower MIN_UID in ferry.conf there, or map the user with UserMap"},
    {Cause::NotImported, Obstacle::AccountRefused,
     "Permission denied: UserMap does not import <{0}@{1}> as <{2}>", "",
     "add the matching import row to UserMap in lsb.users there"},
    {Cause::NotInPeerUsers, Obstacle::AccountRefused,
     "Permission denied: account <{0}> is not in USERS of peer <{1}>", "",
     "add the account to USERS in the Peer section there"},
    {Cause::AccountMustBeNamed, Obstacle::AccountRefused,
     "Permission denied: USERS of peer <{1}> does not name account <{0}>, which neither all nor a "
     "group includes",
     "", kNameTheAccount},
    {Cause::AdminMustBeNamed, Obstacle::AccountRefused,
     "Permission denied: account <{0}> is in ADMINS, which USERS = all leaves out", "",
     kNameTheAccount},
    {Cause::NotInRemoteQueueUsers, Obstacle::AccountRefused,
     "Permission denied: account <{0}> is not in USERS of queue <{1}>", "",
     "add the account to the queue's USERS there"},
    {Cause::JobUnreadable, Obstacle::LaunchFailed, "The remote cluster could not read the job",
     "{0}", "submit the job again, or keep it from that cluster with `bmod -clusters`"},
    {Cause::ContentNotFetched, Obstacle::LaunchFailed,
     "The job's script or environment did not reach the remote cluster", "",
     "wait; it is tried again"},
    {Cause::LaunchFailed, Obstacle::LaunchFailed, "The cluster could not launch the job", "{0}",
     kMendLaunches},
    {Cause::NoHostFitsAnyMore, Obstacle::LaunchFailed, "The cluster could not launch the job",
     "no host there fits it any more", kMendLaunches},
    {Cause::NeverStartedByBackend, Obstacle::LaunchFailed, "The cluster could not launch the job",
     "its scheduler took it for running, but it never started", kMendLaunches},
    {Cause::LostSimilarJob, Obstacle::LaunchFailed, "The cluster has just lost a job like this one",
     "{0}", "wait; it is tried again"},
    {Cause::SimilarJobLimited, Obstacle::Limit,
     "A limit there has kept a job like this one from free slots", "",
     "wait for jobs there to end"},
    {Cause::SimilarJobWaitedTooLong, Obstacle::NoSlots,
     "A job like this one waited there for MAX_RSCHED_TIME", "", "wait; it is tried again"},
    {Cause::Forwarded, Obstacle::InTransit, "The job has been forwarded and is being started", "",
     ""},
    {Cause::InRemoteQueue, Obstacle::InTransit,
     "The job has been forwarded and waits in the remote queue", "", ""},
    {Cause::ForwardedAndDisconnected, Obstacle::LinkDown,
     "The job has been forwarded, and its cluster is disconnected", "",
     "bring the link up; the job may have started there, so it goes nowhere else"},
    {Cause::BeingRecalled, Obstacle::InTransit,
     "The job is being recalled, since another cluster can take it", "", ""},
    {Cause::CopyingInputs, Obstacle::InTransit, "The job's input files are being copied", "", ""},
    {Cause::BeingStarted, Obstacle::InTransit, "The job is being started", "{0}", ""},
    {Cause::InBackendQueue, Obstacle::NoSlots, "The job waits in {0}'s queue", "{1}",
     "wait for {0} to start it"},
    {Cause::InBackendQueueWithReason, Obstacle::NoSlots, "The job waits in {0}'s queue ({2})",
     "{1}", "wait for {0} to start it"},
    {Cause::BeingKilled, Obstacle::InTransit, "The job is being killed", "", ""},
    {Cause::OriginUnheard, Obstacle::LinkDown,
     "The job's own cluster has not been heard since this gateway started", "", kBringLinkUp},
    {Cause::GreetingPeers, Obstacle::Rewound,
     "The gateway has just started, and is greeting its peers", "", ""},
    {Cause::StoreRewound, Obstacle::Rewound,
     "The gateway's store was rewound, and cluster <{0}> has not yet said whether it has run the "
     "job",
     "", "bring that link up, or give up on it with `ferry abandon {0}`"},
    {Cause::HeldByUser, Obstacle::Held, "Job was suspended by the user while pending", "",
     "bresume it"},
    {Cause::HeldAfterFailedLaunches, Obstacle::Held,
     "Job was suspended after too many failed launches at remote clusters (LSB_MC_INITFAIL_RETRY)",
     "the last at {0}", "mend that cluster, then bresume the job"},
    {Cause::HeldAfterPreExec, Obstacle::Held,
     "The job's pre-exec command has reached its retry limit (MAX_PREEXEC_RETRY)", "{0}",
     "mend the cause, then bresume the job"},
    {Cause::HeldAfterRequeues, Obstacle::Held,
     "The job has reached its requeue limit (MAX_JOB_REQUEUE)", "{0}",
     "mend the cause, then bresume the job"},
    {Cause::PausedAfterPreExec, Obstacle::BeginTime,
     "The job's pre-exec command exited with non-zero status", "{0}",
     "wait; it is tried again within a minute"},
    {Cause::PausedAfterRequeue, Obstacle::BeginTime, "The requeued job is waiting for rescheduling",
     "{0}", "wait; it is tried again within a minute"},
    {Cause::BeginTime, Obstacle::BeginTime, "The job has a specified start time", "",
     "wait for it, or take it off with `bmod -bn`"},
    {Cause::Dependency, Obstacle::Dependency, "Job dependency condition not satisfied", "{0}",
     "wait for that job"},
    {Cause::DependencyNeverHolds, Obstacle::NeverSatisfied,
     "Dependency condition invalid or never satisfied", "{0}",
     "brequeue that job, change the condition with `bmod -w`, or bkill this one"},
    {Cause::ArrayLimit, Obstacle::ArrayLimit, "The job array has reached its running element limit",
     "", "wait for its other elements to end, or raise the limit with `bmod -J %N`"},
    {Cause::ElementsDiffer, Obstacle::InTransit,
     "Each of the array's elements waits for a reason of its own", "", "ask about one of them"},
    {Cause::WorkspaceUnmountable, Obstacle::Files,
     "The remote cluster does not see the job's folder, and cannot show a copy of the workspace "
     "under its path",
     "", "its administrator can allow user namespaces; or give the job a container"},
    {Cause::NodeCannotMountWorkspace, Obstacle::Files,
     "A node of the remote cluster could not show a copy of the workspace under its path", "",
     "its administrator can allow user namespaces, or set WORKSPACES = N"},
    {Cause::NodeLacksRuntime, Obstacle::LaunchFailed,
     "A node of the cluster lacks the job's container runtime", "",
     "its administrator can install it, or correct CONTAINER_RUNTIMES"},
    {Cause::SpoolLacksRoom, Obstacle::NoSlots,
     "The remote cluster's spool has no room for the job's data", "{0}",
     "wait for jobs there to end, or leave more out of the workspace"},
    {Cause::OtherInputsTravel, Obstacle::NoSlots,
     "The user's other jobs, whose input files are still being copied, will fill the free slots",
     "", "wait for those to start"},
    {Cause::InputsNearerElsewhere, Obstacle::NoSlots,
     "The job's input files would have to be copied here too", "", ""},
    {Cause::JobGroupLimitReached, Obstacle::Limit,
     "The specified job group has reached its job limit", "{1} of {2} jobs in {0}",
     "wait for a job in {0} to end, or raise the limit with `bgmod -L`"},
    {Cause::ResourceLacking, Obstacle::TooBig,
     "Job's requirements for reserving resource ({0}) not satisfied", "{1}; there is at most {2}",
     kWaitOrAskForLess},
    {Cause::ResourceTaken, Obstacle::NoSlots,
     "Job's requirements for reserving resource ({0}) not satisfied", "{1}; at most {2} is free",
     kWaitOrAskForLess},
});

constexpr bool isInTheOrderOfTheEnumeration() {
  for (std::size_t place = 0; place < kCauses.size(); ++place) {
    if (static_cast<std::size_t>(kCauses.at(place).cause) != place) return false;
  }
  return true;
}
static_assert(isInTheOrderOfTheEnumeration());

const CauseRow& rowOf(Cause cause) { return kCauses.at(static_cast<std::size_t>(cause)); }

}  // namespace

Obstacle obstacleOf(Cause cause) { return rowOf(cause).obstacle; }

VerdictWords wordsOf(const Verdict& verdict) {
  if (verdict.cause == Cause::Unlisted) {
    if (verdict.givenReason.empty())
      return {.reason = "The cause is one that only a newer release of Ferry knows",
              .remedy = "ask with the commands of that cluster, or upgrade"};
    return {verdict.givenReason, verdict.givenDetail, verdict.givenRemedy};
  }
  // A peer may send too few arguments.
  std::vector<std::string> given = verdict.arguments;
  given.resize(kMostVerdictArguments);
  const auto filled = [&](const char* pattern) {
    return fmt::format(fmt::runtime(pattern), given[0], given[1], given[2], given[3], given[4],
                       given[5]);
  };
  const CauseRow& row = rowOf(verdict.cause);
  VerdictWords words{filled(row.reason), filled(row.detail)};
  if (row.remedy != kWaitOrAskForLess) {
    words.remedy = filled(row.remedy);
  } else if (verdict.obstacle == Obstacle::TooBig) {
    words.remedy = "ask for less; `lshosts` lists the hosts";
  } else {
    words.remedy = "wait for jobs there to end";
  }
  if (verdict.backlogFull) {
    words.detail += words.detail.empty() ? "" : "; ";
    words.detail += "the backlog there is full (IMPT_JOBBKLG, IMPT_TASKBKLG)";
  }
  return words;
}

std::vector<std::string> subjectsOf(const Verdict& verdict) {
  if (verdict.cause == Cause::Unlisted) return {verdict.givenReason};
  const std::string_view pattern = rowOf(verdict.cause).reason;
  std::vector<std::string> subjects;
  for (std::size_t i = 0; i < verdict.arguments.size(); ++i) {
    if (pattern.find(fmt::format("{{{}}}", i)) != std::string_view::npos)
      subjects.push_back(verdict.arguments[i]);
  }
  return subjects;
}

void addGivenWords(Verdict& verdict) {
  VerdictWords words = wordsOf(verdict);
  verdict.givenReason = std::move(words.reason);
  verdict.givenDetail = std::move(words.detail);
  verdict.givenRemedy = std::move(words.remedy);
}

}  // namespace ferry
