// What commands ask of their gateway. A connection carries one Request, then its Reply, and so on.
// Every request can be repeated after a lost reply.
#pragma once

#include <variant>

#include "schema/access_token.h"
#include "schema/condition.h"
#include "schema/edits.h"
#include "schema/job_group.h"
#include "schema/job_view.h"
#include "schema/reservation.h"
#include "schema/stated_resources.h"
#include "schema/status.h"

namespace ferry {

inline constexpr std::uint32_t kClientProtocolVersion = 4;
// The commands of 0.2.0 send any number from this one up, and mean the same by each.
inline constexpr std::uint32_t kOldestClientProtocolVersion = 1;

// `bsub -r` and `-rn`.
enum class Rerun : std::uint8_t {
  AsQueueSays,
  Yes,
  No,
};

// The gateway applies the units and defaults in force to these.
struct ResourceOptions {
  std::vector<StatedRequirement> requirements;  // They are merged, and the later wins a clash.
  StatedGpu gpu;
  std::vector<HostChoice> hosts;  // A `host` that is the name of a cluster means that cluster.
  std::optional<StatedMemoryLimit> memoryLimit;
  Seconds cpuLimit{};
  bool exclusive = false;
  std::uint32_t maxTasks = 0;
  std::uint32_t slotsPerTask = 0;  // 0: as `affinity` says, or else 1.
  // The job has this many hosts to itself, and its tasks are divided evenly among them.
  std::uint32_t wholeHosts = 0;
  bool fillsHosts = false;  // In place of Submit::tasks, it has a task for each of their slots.
  std::vector<std::string> features;  // Boolean resources that its hosts must have.
  std::vector<StatedProcessLimit> processLimits;
  std::vector<ProcessLimit> shellLimits;  // -ul. They apply where no other limit does.
  bool limitsEachHost = false;            // -hl.
  std::string application;
  // The first four members again, as text in LSF's syntax, which is how 0.2.0 sends and stores
  // them. See gateway/syntax/submit/text_options.h.
  std::vector<std::string> requirementTexts;
  std::string gpuText;
  std::string hostsText;
  std::string memoryLimitText;
};

struct ReservationName {
  std::string id;
  std::optional<std::string> cluster;  // Absent: the cluster that takes the submission.
};

// Answered by Submitted. Any front end may fill it, so the gateway checks every value.
struct Submit {
  Token token{};
  // The job goes to the first that accepts it. Empty: the default queues.
  std::vector<std::string> queues;
  bool queuesAreDefault = false;  // They come from LSB_DEFAULTQUEUE, not from -q.
  std::string name;               // Empty: made from the command.
  std::string project;            // Empty: the default.
  std::string userGroup;
  std::uint32_t tasks = 1;
  std::vector<ClusterChoice> clusters;
  Seconds runLimit{};
  WarningSignal warning;  // A part that is unset comes from the application or the queue.
  bool hold = false;
  std::string fromHost;
  JobDetails details;  // The gateway fills in `home`.
  std::string script;  // Empty: details.command is the whole script.
  std::string environment;
  Rerun rerun = Rerun::AsQueueSays;
  ResourceOptions resources;
  std::string jobGroup;
  std::string defaultJobGroup;  // LSB_DEFAULT_JOBGROUP, with its %u and %p.
  // `bsub -sp`. It is ignored unless MAX_USER_PRIORITY is set, and then 0 is refused like any other
  // value out of range.
  std::optional<std::uint32_t> priority;
  std::optional<ReservationName> reservation;
  ApsOverride aps;                     // Only in a ModifyJob.
  std::vector<StatedStep> dependency;  // In postfix order. `details.dependency` is for display.
  std::string priorityText;            // -sp as typed, for a refusal to quote. It may be empty.
  // `reservation` and `aps` as text, for 0.2.0, like the texts in ResourceOptions.
  std::string reservationText;
  std::string apsText;
  bool portable = false;  // The job needs no files but those that travel with it.
  // Those by which the submitting job knows itself, if it came from a peer; ascending, and at most
  // two. The new job gets none of them, so that a script can tell it from itself.
  std::vector<JobId> avoidedIds;
  // Not 0 if the caller chose the token. It then stands for what was asked, so that a token that
  // comes again with another job is refused.
  std::uint64_t fingerprint = 0;
};

struct Submitted {
  JobId id;
  std::string queue;
  bool defaultQueue = false;
  bool repeated = false;  // An earlier request with this token made the job.
};

// Asks what a Submit with these values would be told if it were a repeat, and makes no job.
// Answered by Submitted, or else by FailureKind::NotFound.
struct FindSubmission {
  Token token{};
  std::uint64_t fingerprint = 0;
};

// May answer a Submit or a SubmitMany whose FolderSurvey looked at a different home folder from the
// one that the gateway knows for the account. No job was accepted. The client surveys `home` and
// submits again.
struct WrongHome {
  std::string home;
};

// Answered by SubmittedMany.
struct SubmitMany {
  std::vector<Submit> jobs;  // At most kJobsPerRequest.
  std::string environment;   // Every job gets this in place of its own.
};

// The jobs that were accepted, up to the first that was not. To learn why that one was not, the
// client sends it alone in a Submit.
struct SubmittedMany {
  std::vector<Submitted> jobs;
};

// How far back a listing looks.
enum class ListScope : std::uint8_t {
  Unfinished,
  Recent,   // Also jobs that ended within CLEAN_PERIOD.
  History,  // Also every ended job that is still kept.
};

// A job matches if it passes every field that is set.
struct JobFilter {
  std::vector<std::string> users;  // Users, groups or `all`. Empty: the caller.
  std::string queue;
  std::string name;  // `*` matches any text.
  std::string project;
  std::vector<JobState> states;
  bool forwardedOnly = false;
  std::string jobGroup;  // `/a` also matches `/a/b`.
  bool nameInAnyCase = false;
  bool byElementStates = false;  // A whole array is in each state that any of its elements is in.
  WallTime endedSince;           // A job that ended before this does not match.
};

// Answered by JobPage. Jobs come in the order of their JobRef.
struct ListJobs {
  // If any jobs are named here (at most kJobsPerRequest), the answer is one page of those that
  // exist and match, in the order given, and an empty `filter.users` means everybody. An array's id
  // gives the array as a whole, whatever states the filter asks for.
  std::vector<JobRef> jobs;
  JobFilter filter;
  ListScope reach = ListScope::Unfinished;
  bool withDetails = false;
  bool withVerdicts = false;
  JobRef after;  // The last page's `next`.
  // Without `jobs`: only the elements of this array. An empty `filter.users` means everybody.
  JobRef elementsOf;
  bool wholeArrays = false;      // List this cluster's arrays as one job each.
  bool withSimilarJobs = false;  // The client understands JobPage::similarJobs.
  bool withUseHistory = false;
  bool withCauses = false;  // The client puts verdicts into words itself.
  // The client shows no scores, so jobs with equal verdicts may be sent as similar jobs.
  bool withoutScores = false;
};

// A short form for a waiting job of this cluster that differs from an earlier job on its page only
// in these fields, and in its token, which a listing never shows.
struct SimilarJob {
  std::uint32_t model = 0;  // The index of that earlier job in JobPage::jobs.
  JobId id;
  std::uint32_t index = 0;
  std::string name;
  WallTime submitted;
};

struct JobPage {
  std::string cluster;
  std::vector<JobView> jobs;            // May be empty though more pages follow.
  std::optional<JobRef> next;           // Absent on the last page.
  std::vector<SimilarJob> similarJobs;  // More jobs, to be merged with `jobs`. They are sorted.
};

enum class Action : std::uint8_t {
  Unset,
  Kill,  // SIGINT, SIGTERM and SIGKILL in turn; only SIGKILL if that is the request's `signal`.
  Stop,
  Resume,
  Signal,   // To a job that has not started, SIGINT and SIGTERM mean Kill.
  Remove,   // Kill, and end the job here at once, without waiting for its cluster.
  Requeue,  // Kill if it runs, then run it again. Also for a job that has ended.
  RequeueHeld,
};

// Answered by Controlled. An array's id stands for its unfinished elements.
struct ControlJobs {
  Token token{};
  std::vector<JobRef> jobs;  // At most kJobsPerRequest.
  Action action = Action::Unset;
  std::int32_t signal = 0;
};

enum class ControlOutcome : std::uint8_t {
  Unset,
  Accepted,
  NotFound,
  AlreadyFinished,
  PermissionDenied,
  NotStarted,    // Only for Action::Signal.
  NotSuspended,  // Only for Action::Resume.
  NotAtOrigin,   // Requeue: only the cluster that a job was submitted to can.
  ScriptGone,    // Requeue: it ended more than CLEAN_PERIOD ago, or was adopted.
  Interactive,   // Requeue.
};

struct Controlled {
  std::vector<ControlOutcome> outcomes;  // One for each job, in order.
};

// Waits for a job to end, or to reach the state that is asked for. It is then answered by a JobPage
// that holds the job.
struct AwaitJob {
  JobRef job;
  bool untilStarted = false;
  JobState whileIn = JobState::Unset;  // If set, wait only while the job is in this state.
};

// `bwait`. The condition has the syntax of `bsub -w`. Answered by ConditionSettled, once the
// condition holds or never can.
struct AwaitCondition {
  std::string condition;
};

struct ConditionSettled {
  bool holds = false;
};

// `bmod` and `bswitch`. Answered by Modified.
struct ModifyJob {
  Token token{};
  JobRef job;
  Submit values;
  // The options to change, by their names in bsub, without the dash. Each gets the value that it
  // has in `values`, so an option that is left at its default there is reset.
  std::vector<std::string> options;
};

struct Modified {
  std::string queue;
};

// `btop` and `bbot`. Answered by Moved.
struct MoveJob {
  Token token{};
  JobRef job;
  bool fromTop = false;
  std::uint32_t position = 1;
};

struct Moved {
  std::uint32_t position = 0;
};

enum class QueueAction : std::uint8_t {
  Unset,
  Open,
  Close,
  Activate,
  Inactivate,
};

// Answered by Controlled, with an outcome for each queue. For administrators.
struct ControlQueues {
  std::vector<std::string> queues;
  QueueAction action = QueueAction::Unset;
  std::string comment;
};

// Reads the next chunk of a job's output, or of the files that it left. Answered by Peeked.
struct Peek {
  JobRef job;
  Part part = Part::Unset;
  std::uint64_t offset = 0;
};

struct Peeked {
  std::string bytes;      // At most kChunkBytes. Empty: there is no more for now.
  bool jobEnded = false;  // The job had ended before the read, so nothing will be added.
  AttemptNumber attempt;  // The attempt that wrote this output.
};

// Passes an input event to an interactive job. Answered by InputSent. Only the job's owner may send
// it.
struct SendInput {
  JobId job;
  InputEvent inputEvent;
};

struct InputSent {
  // If false, the command is not running or has too much unread input, and the client sends the
  // same event again.
  bool taken = false;
};

enum class Topic : std::uint8_t {
  Unset,
  Clusters,      // Answered by ClusterList.
  Queues,        // Answered by QueueList.
  Limits,        // Answered by LimitList.
  Groups,        // Answered by GroupList.
  Users,         // Answered by UserList.
  Hosts,         // Answered by HostList.
  Settings,      // Answered by SettingList.
  Applications,  // Answered by ApplicationList.
  Parameters,    // Those of lsb.params. Answered by SettingList.
  Edits,         // Answered by EditList.
  Reservations,  // Answered by ReservationList.
  Overview,      // Answered by Overview.
  JobGroups,     // Answered by JobGroupList. A name, if there is one, is the last page's `next`.
};

struct Describe {
  Topic topic = Topic::Unset;
  // Topic::Users: users, groups or `all`, and empty means the caller. Topic::Queues: the queues to
  // describe, and empty means all.
  std::vector<std::string> names;
  bool withoutShares = false;  // Topic::Queues: leave out the rows of fair share.
  // Topic::Queues: only those that take the jobs of this user, of each member of this group, or of
  // `all` users.
  std::string user;
  bool withHostLists = false;  // Topic::Queues.
  bool withLoads = false;      // Topic::Hosts.
};

// Asks how much of one of the caller's datasets each peer holds. Answered by DatasetPlaces.
struct LocateDataset {
  std::uint64_t id = 0;  // As in Dataset.
};

struct DatasetPlace {
  ClusterStatus cluster;
  std::uint64_t bytes = 0;
  WallTime used;
  std::uint64_t bytesPerSecond = 0;  // Of the link. 0: not known.
  bool seesFolders = false;          // As far as is known, it needs no copy.
};

struct DatasetPlaces {
  std::vector<DatasetPlace> peers;
};

// Answered by Reconfigured. For administrators.
struct Reconfigure {};

struct Reconfigured {
  bool applied = false;               // False: the configuration in force stays.
  std::vector<std::string> problems;  // Errors and warnings, a line each.
};

struct EditList {
  std::vector<ConfigEdit> edits;  // Oldest first.
};

enum class ReserveAction : std::uint8_t { Unset, Add, Modify, Delete };

// Answered by a ReservationList that holds the one reservation. For administrators.
struct Reserve {
  Token token{};
  ReserveAction action = ReserveAction::Unset;
  std::string id;  // With Add: -N, or empty.
  ReservationSpec spec;
  // With Modify: the options that were given, without the dash. -b and -e take their new time from
  // `spec`. If that has none, they shift the old time by `beginMinutes` or `endMinutes`.
  std::vector<std::string> options;
  std::int32_t beginMinutes = 0;
  std::int32_t endMinutes = 0;
};

struct ReservationList {
  std::vector<Reservation> reservations;
};

// Gives up on a peer whose link is down. Answered by Abandoned. For administrators.
struct Abandon {
  std::string peer;
};

struct Abandoned {
  std::uint64_t ended = 0;      // Our jobs at that peer that have now been ended as lost.
  std::uint64_t requeued = 0;   // Our rerunnable jobs at that peer, which wait here again.
  std::uint64_t givenBack = 0;  // The peer's jobs that waited here, and were given back.
};

// `ferry drain` and `ferry resume`. Answered by Overview. For administrators.
struct Drain {
  std::string peer;  // Empty: the whole gateway.
  bool resumes = false;
};

// Copies the store to a new folder. Answered by BackedUp. For the gateway's own user and root.
struct Backup {
  Token token{};
  std::string folder;  // Absolute.
};

struct BackedUp {
  std::uint64_t bytes = 0;
};

enum class FailureKind : std::uint8_t {
  Unset,
  Refused,  // Asking again will not help.
  NotFound,
  PermissionDenied,
  NotStarted,    // Only for a Peek.
  Unreachable,   // Peek: the job's cluster does not answer now.
  PendingLimit,  // Submit: MAX_PEND_JOBS. The client waits `retryAfter` and asks again.
  Busy,          // The client asks again, as if the gateway were away.
};

// Tells apart the refusals on which a command acts.
enum class FailureCause : std::uint8_t {
  Other,
  NoSuchQueue,  // Failure::subject is its name.
  NoHostFits,   // The job asks for more, or for something else, than any cluster's hosts have.
};

// May answer any request.
struct Failure {
  FailureKind kind = FailureKind::Unset;
  std::string message;  // In LSF's words where it has any, without a final full stop.
  Seconds retryAfter{};
  FailureCause cause = FailureCause::Other;
  std::string subject;
};

using RequestBody =
    std::variant<Submit, ListJobs, ControlJobs, AwaitJob, Peek, Describe, Reconfigure, Abandon,
                 Backup, AwaitCondition, ModifyJob, MoveJob, ControlQueues, SendInput, EditConfig,
                 Reserve, SubmitMany, Drain, LocateDataset, FindSubmission, CreateToken, ListTokens,
                 RevokeTokens, ChangeJobGroup>;

struct Request {
  std::uint32_t version = kClientProtocolVersion;
  RequestBody body;
};

using ReplyBody = std::variant<Failure, Submitted, JobPage, Controlled, Peeked, ClusterList,
                               QueueList, LimitList, GroupList, UserList, Reconfigured, Abandoned,
                               BackedUp, HostList, SettingList, ConditionSettled, Modified, Moved,
                               ApplicationList, InputSent, EditList, ReservationList, SubmittedMany,
                               Overview, WrongHome, DatasetPlaces, TokenList, JobGroupList>;

struct Reply {
  ReplyBody body;
};

}  // namespace ferry
