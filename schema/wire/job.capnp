# The encoding of the structs in job.h and resources.h, which document them.
# Only append: never change the number or the type of a field or an enumerant.
@0xaa63c3ee9ec221ab;

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("ferry::wire");

struct JobRef {
  origin @0 :Data;
  id @1 :UInt64;
  index @2 :UInt32;
}

struct AttemptKey {
  origin @0 :Data;
  epoch @1 :UInt64;
  id @2 :UInt64;
  index @3 :UInt32;
  attempt @4 :UInt32;
}

struct Account {
  name @0 :Data;
  uid @1 :UInt32;
  gid @2 :UInt32;
  groups @3 :List(UInt32);
  home @4 :Data;
}

struct ClusterChoice {
  cluster @0 :Data;
  preference @1 :UInt32;
  excluded @2 :Bool;
}

struct JobClass {
  user @0 :Data;
  queue @1 :Data;
  project @2 :Data;
  userGroup @3 :Data;
  tasks @4 :UInt32;
  clusters @5 :List(ClusterChoice);
  maxTasks @6 :UInt32;
  application @7 :Data;
  requirement @8 :Requirement;
  limits @9 :RunLimits;
  copiesFiles @10 :Bool;
  needs @11 :List(Data);
  jobGroup @12 :Data;
  priority @13 :UInt32;
  aps @14 :ApsOverride;
  reservation @15 :Data;
  folders @16 :JobFolders;
  credentials @17 :Credentials;
  safeUnchecked @18 :SafeUnchecked;
  copiesInPlace @19 :Bool;
}

struct ContentRef {
  hash @0 :Data;
  bytes @1 :UInt32;
}

struct Content {
  hash @0 :Data;
  bytes @1 :Data;
}

struct JobSpec {
  terms @0 :JobClass;
  token @1 :Data;
  name @2 :Data;
  named @3 :Bool;
  fromHost @4 :Data;
  submitted @5 :Int64;  # milliseconds since 1970
  runLimit @6 :Int64;  # seconds
  script @7 :ContentRef;
  environment @8 :ContentRef;
  rerunnable @9 :Bool;
  revision @10 :UInt16;
  screenedEnvironment @11 :ContentRef;
}

struct OutputFile {
  path @0 :Data;
  overwrite @1 :Bool;
}

struct JobDetails {
  command @0 :Data;
  submitDir @1 :Data;
  workDir @2 :Data;
  home @3 :Data;
  input @4 :Data;
  output @5 :OutputFile;
  error @6 :OutputFile;
  umask @7 :UInt32;
  unusedOptions @8 :List(Data);
  requestedResources @9 :Data;
  copies @10 :List(FileCopy);
  indexes @11 :List(IndexRange);
  arrayLimit @12 :UInt32;
  dependency @13 :Data;
  killsOrphan @14 :Bool;
  begin @15 :Int64;  # milliseconds since 1970
  preExec @16 :Data;
  postExec @17 :Data;
  loginShell @18 :Data;
  requeue @19 :RequeueRule;
  mail @20 :MailWishes;
  interaction @21 :Interaction;
  window @22 :WindowSize;
  survey @23 :FolderSurvey;
  namedVariables @24 :List(Data);
  programVariables @25 :List(Data);
}

enum Intent {
  run @0;
  stop @1;
  recall @2;
  kill @3;
}

enum Phase {
  unset @0;
  waiting @1;
  starting @2;
  running @3;
  suspended @4;
  ended @5;
  returned @6;
}

enum EndReason {
  none @0;
  owner @1;
  admin @2;
  runLimit @3;
  cwdNotExist @4;
  startFailed @5;
  lost @6;
  backend @7;
  externalSignal @8;
  forceOwner @9;
  forceAdmin @10;
  requeueOwner @11;
  requeueAdmin @12;
  memoryLimit @13;
  cpuLimit @14;
  orphan @15;
  preExecFailed @16;
  inputFailed @17;
  data @18;
}

struct RunStart {
  host @0 :Data;
  pid @1 :UInt32;
  time @2 :Int64;  # milliseconds since 1970
  workDir @3 :Data;
  home @4 :Data;
  scratch @5 :Bool;
  hosts @6 :List(HostShare);
  sight @7 :Sight;
}

struct RunResult {
  time @0 :Int64;  # milliseconds since 1970
  hasExitCode @1 :Bool;
  exitCode @2 :Int32;
  reason @3 :EndReason;
  message @4 :Data;
  cpuTime @5 :Int64;  # milliseconds
  maxMemoryBytes @6 :UInt64;
  outputBytes @7 :UInt64;
  errorBytes @8 :UInt64;
  delivered @9 :Bool;
  scratchKept @10 :Bool;
  returned @11 :List(ReturnedFile);
  postExecCode @12 :Int32;
  keptUntil @13 :Int64;  # milliseconds since 1970
  exactReason @14 :EndReason;  # If set, `reason` only stands in for it.
}

enum Obstacle {
  none @0;
  held @1;
  noSlots @2;
  tooBig @3;
  limit @4;
  remoteOnly @5;
  notChosen @6;
  fwdUsers @7;
  groupUnknown @8;
  noPeer @9;
  linkDown @10;
  notReceiving @11;
  accountRefused @12;
  launchFailed @13;
  noQueue @14;
  inTransit @15;
  rewound @16;
  diskLow @17;
  dependency @18;
  neverSatisfied @19;
  beginTime @20;
  arrayLimit @21;
  queueInactive @22;
  files @23;
  credentials @24;
}

struct Verdict {
  cluster @0 :Data;
  queue @1 :Data;
  obstacle @2 :Obstacle;
  reason @3 :Data;
  detail @4 :Data;
  source @5 :Data;
  remedy @6 :Data;
  plannedStart @7 :Int64;  # milliseconds since 1970
  exactObstacle @8 :Obstacle;  # If set, `obstacle` only stands in for it.
}

struct Execution {
  phase @0 :Phase;
  account @1 :Data;
  start @2 :RunStart;
  result @3 :RunResult;
  refusal @4 :Verdict;
  suspendedBySystem @5 :Bool;
  byRunWindow @6 :Bool;
  extension @7 :Extension;
  declined @8 :Sight;
}

struct Placement {
  key @0 :AttemptKey;
  cluster @1 :Data;
  queue @2 :Data;
  time @3 :Int64;  # milliseconds since 1970
  execution @4 :Execution;
  tasks @5 :UInt32;
  paused @6 :Bool;
  mobility @7 :Mobility;
  withCredentials @8 :Bool;
}

enum EventKind {
  unset @0;
  forwarded @1;
  returned @2;
  started @3;
  killRequested @4;
  stopRequested @5;
  resumeRequested @6;
  signalRequested @7;
  suspended @8;
  resumed @9;
  requeueRequested @10;
  requeued @11;
  heldAfterFailures @12;
  modified @13;
  switched @14;
  moved @15;
}

struct JobEvent {
  time @0 :Int64;  # milliseconds since 1970
  kind @1 :EventKind;
  text @2 :Data;
  signal @3 :Int32;
  request @4 :Data;
}

enum JobState {
  unset @0;
  pending @1;
  held @2;
  running @3;
  suspended @4;
  unknown @5;
  done @6;
  exited @7;
  systemSuspended @8;
}

struct KeptOutput {
  folder @0 :Data;
  problem @1 :Data;
  copyProblem @2 :Data;
  leftoversFolder @3 :Data;
  leftoversProblem @4 :Data;
}

struct RunUse {
  cluster @0 :Data;
  host @1 :Data;
  runTime @2 :Int64;  # milliseconds
  slotTime @3 :Int64;  # milliseconds
  cpuTime @4 :Int64;  # milliseconds
  maxMemoryBytes @5 :UInt64;
}

struct JobView {
  ref @0 :JobRef;
  spec @1 :JobSpec;
  details @2 :JobDetails;
  state @3 :JobState;
  placement @4 :Placement;
  forwarded @5 :Bool;
  events @6 :List(JobEvent);
  result @7 :RunResult;
  verdicts @8 :List(Verdict);
  staleSince @9 :Int64;  # milliseconds since 1970
  kept @10 :KeptOutput;
  submittedHeld @11 :Bool;
  lastAttempt @12 :AttemptKey;
  adopted @13 :Bool;
  array @14 :ArrayStatus;
  scores @15 :List(Score);
  earlierRuns @16 :List(RunUse);
}

enum Part {
  unset @0;
  output @1;
  error @2;
  script @3;
  environment @4;
  input @5;
  copyIn @6;
  copyBack @7;
  program @8;
  workFolder @9;
  resultFolder @10;
  leftovers @11;
}

struct HostClass {
  hosts @0 :UInt32;
  slots @1 :UInt32;
  freeSlots @2 :UInt32;
  memoryBytes @3 :UInt64;
  freeMemoryBytes @4 :UInt64;
  gpus @5 :UInt32;
  freeGpus @6 :UInt32;
  features @7 :List(Data);
  names @8 :Data;
  state @9 :HostState;
  type @10 :Data;
  model @11 :Data;
  gpuModel @12 :Data;
  tmpBytes @13 :UInt64;
  swapBytes @14 :UInt64;
  profile @15 :Data;
  bootTime @16 :Int64;  # seconds
}

enum Operation {
  number @0;
  text @1;
  name @2;
  defined @3;
  negate @4;
  not @5;
  multiply @6;
  divide @7;
  add @8;
  subtract @9;
  less @10;
  lessOrEqual @11;
  greater @12;
  greaterOrEqual @13;
  equal @14;
  notEqual @15;
  and @16;
  or @17;
}

enum Per {
  unset @0;
  job @1;
  host @2;
  task @3;
}

enum SpanKind {
  any @0;
  oneHost @1;
  tile @2;
  block @3;
  stripe @4;
}

enum MemoryRule {
  perProcess @0;
  perJob @1;
  hard @2;
}

enum HostState {
  open @0;
  closed @1;
  unavailable @2;
  asleep @3;
  booting @4;
}

struct SelectStep {
  operation @0 :Operation;
  thousandths @1 :Int64;
  isSize @2 :Bool;
  text @3 :Data;
}

struct OrderKey {
  resource @0 :Data;
  reversed @1 :Bool;
}

struct Usage {
  resource @0 :Data;
  thousandths @1 :Int64;
  per @2 :Per;
}

struct Span {
  kind @0 :SpanKind;
  tasks @1 :UInt32;
}

struct GpuRequest {
  count @0 :UInt32;
  per @1 :Per;
  model @2 :Data;
  memoryBytes @3 :UInt64;
  exclusiveProcess @4 :Bool;
  exclusiveJob @5 :Bool;
  mps @6 :Bool;
}

struct HostChoice {
  host @0 :Data;
  cluster @1 :Data;
  preference @2 :UInt32;
  first @3 :Bool;
}

struct Requirement {
  select @0 :List(SelectStep);
  order @1 :List(OrderKey);
  same @2 :List(Data);
  usage @3 :List(Usage);
  span @4 :Span;
  gpu @5 :GpuRequest;
  hosts @6 :List(HostChoice);
  exclusive @7 :Bool;
}

struct RunLimits {
  runTime @0 :Int64;  # seconds
  cpuTime @1 :Int64;  # seconds
  memoryBytes @2 :UInt64;
  memoryRule @3 :MemoryRule;
}

struct HostShare {
  names @0 :Data;
  tasks @1 :UInt32;
}

struct FileCopy {
  local @0 :Data;
  remote @1 :Data;
  before @2 :Bool;
  after @3 :Bool;
  append @4 :Bool;
}

struct ReturnedFile {
  bytes @0 :UInt64;
  mode @1 :UInt32;
  problem @2 :Data;
}

struct IndexRange {
  first @0 :UInt32;
  last @1 :UInt32;
  step @2 :UInt32;
}

struct RequeueRule {
  all @0 :Bool;
  codes @1 :List(Int32);
  elsewhere @2 :List(Int32);
}

struct MailWishes {
  address @0 :Data;
  atStart @1 :Bool;
  atEnd @2 :Bool;
  ifExited @3 :Bool;
}

struct ArrayStatus {
  indexes @0 :List(IndexRange);
  limit @1 :UInt32;
  pending @2 :UInt32;
  held @3 :UInt32;
  running @4 :UInt32;
  suspended @5 :UInt32;
  systemSuspended @6 :UInt32;
  done @7 :UInt32;
  exited @8 :UInt32;
}

enum Interaction {
  none @0;
  streams @1;
  terminal @2;
}

struct WindowSize {
  rows @0 :UInt16;
  columns @1 :UInt16;
}

struct InputEvent {
  number @0 :UInt64;
  typed @1 :Data;
  endsInput @2 :Bool;
  window @3 :WindowSize;
}

enum ApsKind {
  none @0;
  admin @1;
  system @2;
}

struct ApsOverride {
  kind @0 :ApsKind;
  thousandths @1 :Int64;
}

struct Extension {
  granted @0 :Int64;  # seconds
  grace @1 :Int64;  # seconds
  last @2 :Bool;
  requeues @3 :Bool;
}

struct Score {
  name @0 :Data;
  thousandths @1 :Int64;
}

struct FolderIdentity {
  onHost @0 :UInt64;
  onNetwork @1 :UInt64;
}

struct JobFolders {
  folder @0 :FolderIdentity;
  home @1 :FolderIdentity;
  fileSystem @2 :UInt64;
}

struct Credentials {
  names @0 :List(Data);
  used @1 :Data;
}

struct SafeUnchecked {
  inSharedFolder @0 :Bool;
  inPrivateFolder @1 :Bool;
}

struct FolderSurvey {
  folder @0 :Data;
  home @1 :Data;
  identities @2 :JobFolders;
}

enum Mobility {
  unstated @0;
  bound @1;
  portable @2;
  sentAway @3;
}

enum Sight {
  untested @0;
  same @1;
  otherHome @2;
  otherFolder @3;
}
