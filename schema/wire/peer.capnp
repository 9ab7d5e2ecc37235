# The encoding of the structs in peer.h, which documents them.
# Only append: never change the number or the type of a field or an enumerant.
@0xaf5ba38caa0fe9ca;

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("ferry::wire");
using JobFile = import "job.capnp";

struct Forward {
  key @0 :JobFile.AttemptKey;
  spec @1 :JobFile.JobSpec;
  details @2 :JobFile.JobDetails;
  queue @3 :Data;
  runAs @4 :List(Data);
  sharedFiles @5 :Bool;
  withdrawn @6 :Bool;
  mayHaveRun @7 :Bool;
  mobility @8 :JobFile.Mobility;
}

struct Control {
  key @0 :JobFile.AttemptKey;
  intent @1 :JobFile.Intent;
  reason @2 :JobFile.EndReason;
  signal @3 :Int32;
  paused @4 :Bool;
}

struct Release {
  key @0 :JobFile.AttemptKey;
  keepOutput @1 :Bool;
  tookLeftovers @2 :Bool;
}

struct Report {
  key @0 :JobFile.AttemptKey;
  execution @1 :JobFile.Execution;
  askedThere @2 :JobFile.Intent;
  killedBy @3 :JobFile.EndReason;
  chances @4 :UInt64;
}

struct Holding {
  key @0 :JobFile.AttemptKey;
  spec @1 :JobFile.JobSpec;
  details @2 :JobFile.JobDetails;
  queue @3 :Data;
  execution @4 :JobFile.Execution;
}

struct HoldingsEnd {}

struct Reconciled {}

struct Message {
  union {
    unset @0 :Void;
    forward @1 :Forward;
    control @2 :Control;
    release @3 :Release;
    report @4 :Report;
    holding @5 :Holding;
    holdingsEnd @6 :HoldingsEnd;
    reconciled @7 :Reconciled;
    inquiry @8 :Inquiry;
  }
}

struct Progress {
  era @0 :UInt64;
  transmitted @1 :UInt64;
  acknowledged @2 :UInt64;
  applied @3 :UInt64;
}

struct Hello {
  cluster @0 :Data;
  epoch @1 :UInt64;
  progress @2 :Progress;
  established @3 :Bool;
  receiverBehind @4 :Bool;
  highestIdSeen @5 :UInt64;
  newestVersion @6 :UInt32;
  release @7 :Data;
}

struct Acknowledge {
  applied @0 :UInt64;
}

struct Delivery {
  sequence @0 :UInt64;
  message @1 :Message;
  contents @2 :List(JobFile.Content);
}

struct QueueOffer {
  queue @0 :Data;
  hosts @1 :List(JobFile.HostClass);
  hasBacklog @2 :Bool;
  backlogJobs @3 :UInt64;
  backlogTasks @4 :UInt64;
  allowsExclusive @5 :Bool;
  ceilings @6 :JobFile.RunLimits;
  waitingTasks @7 :UInt64;
}

struct Summary {
  host @0 :Data;
  admin @1 :Data;
  hosts @2 :List(JobFile.HostClass);
  queues @3 :List(QueueOffer);
  applied @4 :UInt64;
  chances @5 :UInt64;
  rulesVersion @6 :UInt64;
  abilities @7 :List(Data);
  problem @8 :Data;
  plannable @9 :Bool;
  holds @10 :List(Hold);
  revision @11 :UInt16;
  sharedFiles @12 :Bool;
}

struct WaitReason {
  user @0 :Data;
  project @1 :Data;
  tasks @2 :UInt32;
  verdict @3 :JobFile.Verdict;
  jobs @4 :List(UInt64);
}

struct WaitReasons {
  reasons @0 :List(WaitReason);
}

struct ReadChunk {
  request @0 :UInt64;
  key @1 :JobFile.AttemptKey;
  part @2 :JobFile.Part;
  offset @3 :UInt64;
  copy @4 :UInt32;
  inputEvent @5 :JobFile.InputEvent;
}

struct Chunk {
  request @0 :UInt64;
  bytes @1 :Data;
  problem @2 :Data;
  checksum @3 :Data;
  fileBytes @4 :UInt64;
  fileMode @5 :UInt32;
  fileVersion @6 :UInt64;
  missing @7 :Bool;
}

struct Frame {
  version @0 :UInt32;
  senderSession @1 :UInt64;
  receiverSession @2 :UInt64;
  count @3 :UInt64;
  union {
    unset @4 :Void;
    hello @5 :Hello;
    acknowledge @6 :Acknowledge;
    delivery @7 :Delivery;
    summary @8 :Summary;
    waitReasons @9 :WaitReasons;
    readChunk @10 :ReadChunk;
    chunk @11 :Chunk;
  }
  sent @12 :Int64;  # milliseconds since 1970
}

struct Inquiry {
  jobs @0 :List(UInt64);
}

struct Hold {
  from @0 :Int64;  # milliseconds since 1970
  until @1 :Int64;  # milliseconds since 1970
  slots @2 :UInt64;
  memoryBytes @3 :UInt64;
  gpus @4 :UInt64;
}
