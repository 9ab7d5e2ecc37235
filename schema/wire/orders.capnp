# The encoding of the structs in orders.h, which documents them.
# Only append: never change the number or the type of a field or an enumerant.
@0xddad546494ae1454;

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("ferry::wire");
using JobFile = import "job.capnp";

struct JobManifest {
  key @0 :JobFile.AttemptKey;
  spec @1 :JobFile.JobSpec;
  details @2 :JobFile.JobDetails;
  account @3 :JobFile.Account;
  cluster @4 :Data;
  queue @5 :Data;
  deliverOutput @6 :Bool;
  exitIfNoWorkDir @7 :Bool;
  terminateInterval @8 :Int64;  # seconds
  siteEnvironment @9 :List(Data);
  adapter @10 :AdapterKind;
  memoryControl @11 :MemoryControl;
  tasks @12 :UInt32;
  limits @13 :JobFile.RunLimits;
  filesTravel @14 :Bool;
  mobility @15 :JobFile.Mobility;
  sight @16 :JobFile.Sight;
}

enum SpoolState {
  unknown @0;
  missing @1;
  unclaimed @2;
  revoked @3;
  claimed @4;
  running @5;
  suspended @6;
  finished @7;
}

struct EndedRun {
  spec @0 :JobFile.JobSpec;
  details @1 :JobFile.JobDetails;
  placement @2 :JobFile.Placement;
}

enum AdapterKind {
  local @0;
  slurm @1;
  lsf @2;
}

struct MemoryControl {
  memoryPercent @0 :UInt32;
  swapPercent @1 :UInt32;
  interval @2 :Int64;  # seconds
  killsAll @3 :Bool;
}
