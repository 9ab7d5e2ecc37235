# The encoding of the structs in records.h, which documents them.
# Only append: never change the number or the type of a field or an enumerant.
@0xa3c16386ba48efae;

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("ferry::wire");
using JobFile = import "job.capnp";
using ClientFile = import "client.capnp";
using PeerFile = import "peer.capnp";

struct Identity {
  cluster @0 :Data;
  epoch @1 :UInt64;
  lastJobId @2 :UInt64;
  restored @3 :Bool;
  rewoundUpTo @4 :UInt64;
  closedQueues @5 :List(Data);
  inactiveQueues @6 :List(Data);
  reservationsMade @7 :UInt64;
  drained @8 :Bool;
  drainedPeers @9 :List(Data);
  retentionTime @10 :Int64;  # milliseconds
}

struct Job {
  id @0 :UInt64;
  epoch @1 :UInt64;
  spec @2 :JobFile.JobSpec;
  intent @3 :JobFile.Intent;
  killedBy @4 :JobFile.EndReason;
  submittedHeld @5 :Bool;
  adopted @6 :Bool;
  lastAttempt @7 :UInt32;
  placement @8 :JobFile.Placement;
  events @9 :List(JobFile.JobEvent);
  afterwards @10 :Afterwards;
  failedLaunches @11 :UInt32;
  index @12 :UInt32;
  gate @13 :Gate;
  elements @14 :Elements;
  standsAt @15 :UInt64;
  shift @16 :Int32;
  preExecFailures @17 :UInt16;
  exitRequeues @18 :UInt16;
  earlierRuns @19 :List(JobFile.RunUse);
}

struct StoredSubmission {
  id @0 :UInt64;
  token @1 :Data;
  details @2 :JobFile.JobDetails;
  asked @3 :ClientFile.Submit;
}

struct Attempt {
  key @0 :JobFile.AttemptKey;
  spec @1 :JobFile.JobSpec;
  details @2 :JobFile.JobDetails;
  queue @3 :Data;
  sharedFiles @4 :Bool;
  received @5 :Int64;  # milliseconds since 1970
  arrivedAfter @6 :UInt64;
  account @7 :JobFile.Account;
  execution @8 :JobFile.Execution;
  intent @9 :JobFile.Intent;
  killedBy @10 :JobFile.EndReason;
  killAtOnce @11 :Bool;
  askedHere @12 :Bool;
  prepared @13 :Bool;
  mayHaveRun @14 :Bool;
  backendId @15 :Data;
  events @16 :List(JobFile.JobEvent);
  tasks @17 :UInt32;
  staged @18 :Bool;
  paused @19 :Bool;
  mobility @20 :JobFile.Mobility;
}

struct PeerRecord {
  cluster @0 :Data;
  epoch @1 :UInt64;
  progress @2 :PeerFile.Progress;
  queued @3 :UInt64;
  reconciling @4 :Bool;
  highestIdSeen @5 :UInt64;
  silentSince @6 :Int64;  # milliseconds since 1970
  awaited @7 :Bool;
}

struct OutboxEntry {
  peer @0 :Data;
  sequence @1 :UInt64;
  message @2 :PeerFile.Message;
}

struct Group {
  name @0 :Data;
  external @1 :Bool;
  gid @2 :UInt32;
  members @3 :List(Data);
}

enum CleanupKind {
  unset @0;
  removeAttemptFolder @1;
  removeKeptOutput @2;
  removeScratch @3;
  unlist @4;
  forget @5;
}

struct CleanupTask {
  due @0 :Int64;  # milliseconds since 1970
  kind @1 :CleanupKind;
  key @2 :JobFile.AttemptKey;
  account @3 :JobFile.Account;
}

enum Afterwards {
  end @0;
  requeue @1;
  hold @2;
}

struct Retention {
  hash @0 :Data;
  until @1 :Int64;  # milliseconds since 1970
}

enum ConditionTest {
  and @0;
  or @1;
  not @2;
  done @3;
  ended @4;
  started @5;
  exit @6;
  postDone @7;
  postError @8;
  countDone @9;
  countEnded @10;
  countExited @11;
  countHeld @12;
  countPending @13;
  countRunning @14;
  countStarted @15;
}

enum Comparison {
  none @0;
  equal @1;
  notEqual @2;
  less @3;
  lessOrEqual @4;
  greater @5;
  greaterOrEqual @6;
}

struct ConditionStep {
  test @0 :ConditionTest;
  comparison @1 :Comparison;
  number @2 :Int64;
  jobs @3 :List(JobFile.JobRef);
  paired @4 :Bool;
}

struct Gate {
  condition @0 :List(ConditionStep);
  killsOrphan @1 :Bool;
  begin @2 :Int64;  # milliseconds since 1970
}

struct Elements {
  indexes @0 :List(JobFile.IndexRange);
  limit @1 :UInt32;
  next @2 :UInt32;
  takenEarly @3 :Data;
  inside @4 :UInt32;
  done @5 :UInt32;
  exited @6 :UInt32;
  highestExitCode @7 :Int32;
}

struct PastUse {
  queue @0 :Data;
  user @1 :Data;
  userGroup @2 :Data;
  asOf @3 :Int64;  # milliseconds since 1970
  cpuTime @4 :Int64;  # milliseconds
  runTime @5 :Int64;  # milliseconds
}
