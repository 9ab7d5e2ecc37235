# The encoding of the structs in client.h, which documents them.
# Only append: never change the number or the type of a field or an enumerant.
@0xc4f8a6fc2995ae6b;

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("ferry::wire");
using JobFile = import "job.capnp";

struct Submit {
  token @0 :Data;
  queues @1 :List(Data);
  queuesAreDefault @2 :Bool;
  name @3 :Data;
  project @4 :Data;
  userGroup @5 :Data;
  tasks @6 :UInt32;
  clusters @7 :List(JobFile.ClusterChoice);
  runLimit @8 :Int64;  # seconds
  hold @9 :Bool;
  fromHost @10 :Data;
  details @11 :JobFile.JobDetails;
  script @12 :Data;
  environment @13 :Data;
  rerun @14 :Rerun;
  resources @15 :ResourceOptions;
  jobGroup @16 :Data;
  priority @17 :Data;
  reservation @18 :Data;
  aps @19 :Data;
}

struct Submitted {
  id @0 :UInt64;
  queue @1 :Data;
  defaultQueue @2 :Bool;
}

enum Reach {
  unfinished @0;
  recent @1;
  history @2;
}

struct JobFilter {
  users @0 :List(Data);
  queue @1 :Data;
  name @2 :Data;
  project @3 :Data;
  states @4 :List(JobFile.JobState);
  forwardedOnly @5 :Bool;
  jobGroup @6 :Data;
}

struct ListJobs {
  jobs @0 :List(JobFile.JobRef);
  filter @1 :JobFilter;
  reach @2 :Reach;
  withDetails @3 :Bool;
  withVerdicts @4 :Bool;
  after @5 :JobFile.JobRef;
  elementsOf @6 :JobFile.JobRef;
  wholeArrays @7 :Bool;
  withLookalikes @8 :Bool;
}

struct JobPage {
  cluster @0 :Data;
  jobs @1 :List(JobFile.JobView);
  next @2 :JobFile.JobRef;
  similarJobs @3 :List(SimilarJob);
}

enum Action {
  unset @0;
  kill @1;
  stop @2;
  resume @3;
  signal @4;
  remove @5;
  requeue @6;
  requeueHeld @7;
}

struct ControlJobs {
  token @0 :Data;
  jobs @1 :List(JobFile.JobRef);
  action @2 :Action;
  signal @3 :Int32;
}

enum ControlOutcome {
  unset @0;
  accepted @1;
  notFound @2;
  alreadyFinished @3;
  permissionDenied @4;
  notStarted @5;
  notSuspended @6;
  notAtOrigin @7;
  scriptGone @8;
  interactive @9;
}

struct Controlled {
  outcomes @0 :List(ControlOutcome);
}

struct AwaitJob {
  job @0 :JobFile.JobRef;
  untilStarted @1 :Bool;
  whileIn @2 :JobFile.JobState;
}

struct Peek {
  job @0 :JobFile.JobRef;
  part @1 :JobFile.Part;
  offset @2 :UInt64;
}

struct Peeked {
  bytes @0 :Data;
  jobEnded @1 :Bool;
  attempt @2 :UInt32;
}

enum Topic {
  unset @0;
  clusters @1;
  queues @2;
  limits @3;
  groups @4;
  users @5;
  hosts @6;
  settings @7;
  applications @8;
  parameters @9;
  edits @10;
  reservations @11;
  overview @12;
}

struct Describe {
  topic @0 :Topic;
  names @1 :List(Data);
}

struct Tally {
  pending @0 :UInt64;
  held @1 :UInt64;
  running @2 :UInt64;
  suspended @3 :UInt64;
}

enum FlowStatus {
  unset @0;
  ok @1;
  disconnected @2;
  rejected @3;
}

struct Flow {
  localQueue @0 :Data;
  sends @1 :Bool;
  remoteQueue @2 :Data;
  cluster @3 :Data;
  status @4 :FlowStatus;
}

struct ClusterStatus {
  name @0 :Data;
  up @1 :Bool;
  since @2 :Int64;  # milliseconds since 1970
  problem @3 :Data;
  address @4 :Data;
  host @5 :Data;
  admin @6 :Data;
  hosts @7 :UInt64;
  slots @8 :UInt64;
  freeSlots @9 :UInt64;
  jobsWaiting @10 :UInt64;
  jobsRunning @11 :UInt64;
  jobsReceived @12 :UInt64;
  outboxDepth @13 :UInt64;
  drained @14 :Bool;
  release @15 :Data;
  clockAheadMillis @16 :Int64;
  jobsUncollected @17 :UInt64;
  folders @18 :FolderSharing;
}

struct ClusterList {
  clusters @0 :List(ClusterStatus);
  flows @1 :List(Flow);
}

struct QueueStatus {
  name @0 :Data;
  description @1 :Data;
  priority @2 :Int32;
  isDefault @3 :Bool;
  maxSlots @4 :Int64;
  maxSlotsPerUser @5 :Int64;
  tally @6 :Tally;
  users @7 :Data;
  hosts @8 :Data;
  sendJobsTo @9 :Data;
  receiveJobsFrom @10 :Data;
  forwardUsers @11 :Data;
  jobBacklog @12 :Data;
  taskBacklog @13 :Data;
  settings @14 :List(Setting);
  closed @15 :Bool;
  inactive @16 :Bool;
  shares @17 :List(ShareRow);
}

struct QueueList {
  queues @0 :List(QueueStatus);
}

enum Resource {
  unset @0;
  slots @1;
  jobs @2;
  forwardedTasks @3;
  forwardedJobs @4;
  pendingSlots @5;
  pendingJobs @6;
  memory @7;
  gpus @8;
  dispatches @9;
}

struct Consumer {
  names @0 :Data;
  each @1 :Bool;
  member @2 :Data;
}

struct LimitRow {
  name @0 :Data;
  keyword @1 :Data;
  source @2 :Data;
  users @3 :Consumer;
  queues @4 :Consumer;
  projects @5 :Consumer;
  clusters @6 :Consumer;
  resource @7 :Resource;
  used @8 :UInt64;
  max @9 :UInt64;
}

struct LimitList {
  rows @0 :List(LimitRow);
}

struct GroupStatus {
  name @0 :Data;
  members @1 :List(Data);
  users @2 :List(Data);
  admins @3 :Data;
  known @4 :Bool;
  priority @5 :UInt32;
}

struct GroupList {
  groups @0 :List(GroupStatus);
}

struct UserStatus {
  name @0 :Data;
  known @1 :Bool;
  maxSlots @2 :Int64;
  maxPendingJobs @3 :Int64;
  tally @4 :Tally;
  priority @5 :UInt32;
}

struct UserList {
  users @0 :List(UserStatus);
}

struct Reconfigure {}

struct Reconfigured {
  applied @0 :Bool;
  problems @1 :List(Data);
}

enum FailureKind {
  unset @0;
  refused @1;
  notFound @2;
  permissionDenied @3;
  notStarted @4;
  unreachable @5;
  pendingLimit @6;
  busy @7;
}

struct Failure {
  kind @0 :FailureKind;
  message @1 :Data;
  retryAfter @2 :Int64;  # seconds
}

struct Request {
  version @0 :UInt32;
  union {
    unset @1 :Void;
    submit @2 :Submit;
    listJobs @3 :ListJobs;
    controlJobs @4 :ControlJobs;
    awaitJob @5 :AwaitJob;
    peek @6 :Peek;
    describe @7 :Describe;
    reconfigure @8 :Reconfigure;
    abandon @9 :Abandon;
    backup @10 :Backup;
    awaitCondition @11 :AwaitCondition;
    modifyJob @12 :ModifyJob;
    moveJob @13 :MoveJob;
    controlQueues @14 :ControlQueues;
    feed @15 :Feed;
    editConfig @16 :EditConfig;
    reserve @17 :Reserve;
    submitMany @18 :SubmitMany;
    drain @19 :Drain;
  }
}

struct Reply {
  union {
    unset @0 :Void;
    failure @1 :Failure;
    submitted @2 :Submitted;
    jobPage @3 :JobPage;
    controlled @4 :Controlled;
    peeked @5 :Peeked;
    clusterList @6 :ClusterList;
    queueList @7 :QueueList;
    limitList @8 :LimitList;
    groupList @9 :GroupList;
    userList @10 :UserList;
    reconfigured @11 :Reconfigured;
    abandoned @12 :Abandoned;
    backedUp @13 :BackedUp;
    hostList @14 :HostList;
    settingList @15 :SettingList;
    conditionSettled @16 :ConditionSettled;
    modified @17 :Modified;
    moved @18 :Moved;
    applicationList @19 :ApplicationList;
    fed @20 :Fed;
    editList @21 :EditList;
    reservationList @22 :ReservationList;
    submittedMany @23 :SubmittedMany;
    overview @24 :Overview;
    homeWanted @25 :HomeWanted;
  }
}

enum Rerun {
  asQueueSays @0;
  yes @1;
  no @2;
}

struct Abandon {
  peer @0 :Data;
}

struct Abandoned {
  ended @0 :UInt64;
  requeued @1 :UInt64;
  givenBack @2 :UInt64;
}

struct Backup {
  token @0 :Data;
  folder @1 :Data;
}

struct BackedUp {
  bytes @0 :UInt64;
}

struct ResourceOptions {
  requirements @0 :List(Data);
  gpu @1 :Data;
  hosts @2 :Data;
  memoryLimit @3 :Data;
  cpuLimit @4 :Int64;  # seconds
  exclusive @5 :Bool;
  maxTasks @6 :UInt32;
  application @7 :Data;
}

struct ClusterHosts {
  cluster @0 :Data;
  problem @1 :Data;
  hosts @2 :List(JobFile.HostClass);
}

struct HostList {
  clusters @0 :List(ClusterHosts);
}

struct Setting {
  name @0 :Data;
  value @1 :Data;
}

struct SettingList {
  settings @0 :List(Setting);
}

enum QueueAction {
  unset @0;
  open @1;
  close @2;
  activate @3;
  inactivate @4;
}

struct AwaitCondition {
  condition @0 :Data;
}

struct ConditionSettled {
  holds @0 :Bool;
}

struct ModifyJob {
  token @0 :Data;
  job @1 :JobFile.JobRef;
  values @2 :Submit;
  options @3 :List(Data);
}

struct Modified {
  queue @0 :Data;
}

struct MoveJob {
  token @0 :Data;
  job @1 :JobFile.JobRef;
  fromTop @2 :Bool;
  position @3 :UInt32;
}

struct Moved {
  position @0 :UInt32;
}

struct ControlQueues {
  queues @0 :List(Data);
  action @1 :QueueAction;
  comment @2 :Data;
}

struct ApplicationStatus {
  name @0 :Data;
  description @1 :Data;
  tally @2 :Tally;
  settings @3 :List(Setting);
}

struct ApplicationList {
  applications @0 :List(ApplicationStatus);
}

struct Feed {
  job @0 :UInt64;
  inputEvent @1 :JobFile.InputEvent;
}

struct Fed {
  taken @0 :Bool;
}

struct ShareRow {
  parent @0 :Data;
  name @1 :Data;
  shares @2 :UInt32;
  priority @3 :Int64;
  slots @4 :UInt64;
  forwardedSlots @5 :UInt64;
  cpuTime @6 :Int64;  # milliseconds
  runTime @7 :Int64;  # milliseconds
}

enum Fate {
  inForce @0;
  replaced @1;
  superseded @2;
}

enum ReserveAction {
  unset @0;
  add @1;
  modify @2;
  delete @3;
}

enum ReservationState {
  booked @0;
  booking @1;
  cancelling @2;
}

struct EditConfig {
  token @0 :Data;
  action @1 :Data;
  kind @2 :Data;
  name @3 :Data;
  values @4 :Data;
  comment @5 :Data;
}

struct KeyEdit {
  key @0 :Data;
  value @1 :Data;
  basis @2 :Data;
  fate @3 :Fate;
}

struct ConfigEdit {
  number @0 :UInt64;
  time @1 :Int64;  # milliseconds since 1970
  user @2 :Data;
  request @3 :EditConfig;
  keys @4 :List(KeyEdit);
}

struct EditList {
  edits @0 :List(ConfigEdit);
}

struct ReservationSpec {
  description @0 :Data;
  users @1 :Data;
  count @2 :UInt32;
  wholeHosts @3 :Bool;
  hosts @4 :Data;
  requirement @5 :Data;
  begin @6 :Int64;  # milliseconds since 1970
  end @7 :Int64;  # milliseconds since 1970
  window @8 :Data;
  open @9 :Bool;
}

struct Reserve {
  token @0 :Data;
  action @1 :ReserveAction;
  id @2 :Data;
  terms @3 :ReservationSpec;
  options @4 :List(Data);
  beginMinutes @5 :Int32;
  endMinutes @6 :Int32;
}

struct Reservation {
  id @0 :Data;
  number @1 :UInt64;
  token @2 :Data;
  creator @3 :Data;
  terms @4 :ReservationSpec;
  hosts @5 :List(JobFile.HostShare);
  state @6 :ReservationState;
  usedSlots @7 :UInt64;
}

struct ReservationList {
  reservations @0 :List(Reservation);
}

struct SubmitMany {
  jobs @0 :List(Submit);
  environment @1 :Data;
}

struct SubmittedMany {
  jobs @0 :List(Submitted);
}

struct SimilarJob {
  model @0 :UInt32;
  id @1 :UInt64;
  index @2 :UInt32;
  name @3 :Data;
  submitted @4 :Int64;  # milliseconds since 1970
}

struct Drain {
  peer @0 :Data;
  resumes @1 :Bool;
}

struct JobCount {
  queue @0 :Data;
  cluster @1 :Data;
  jobs @2 :Tally;
}

struct WaitCount {
  reason @0 :Data;
  words @1 :Data;
  jobs @2 :UInt64;
}

struct TransferStatus {
  job @0 :JobFile.JobRef;
  peer @1 :Data;
  part @2 :JobFile.Part;
  bytes @3 :UInt64;
  totalBytes @4 :UInt64;
}

struct Overview {
  federation @0 :ClusterList;
  jobs @1 :List(JobCount);
  waits @2 :List(WaitCount);
  limits @3 :List(LimitRow);
  transfers @4 :List(TransferStatus);
  missingCommands @5 :List(Data);
  httpProblem @6 :Data;
  turnedAway @7 :Data;
}

struct HomeWanted {
  home @0 :Data;
}

struct FolderSharing {
  stated @0 :Bool;
  comparable @1 :Bool;
  usersSeen @2 :UInt64;
  usersUnseen @3 :UInt64;
}
