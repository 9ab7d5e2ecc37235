# The encoding of the structs in orders.h, which documents them.
# Only append: never change the number or the type of a field or an enumerant.
@0xddad546494ae1454;

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("ferry::wire");
using JobFile = import "job.capnp";

struct RunSheet {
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
}

enum OrderKind {
  unset @0;
  prepare @1;
  launch @2;
  inspect @3;
  revoke @4;
  control @5;
}

struct Order {
  kind @0 :OrderKind;
  key @1 :JobFile.AttemptKey;
  account @2 :JobFile.Account;
  tasks @3 :UInt32;
  queue @4 :Data;
  backendId @5 :Data;
  sheet @6 :RunSheet;
  intent @7 :JobFile.Intent;
  killedBy @8 :JobFile.EndReason;
  signal @9 :Int32;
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

enum BackendState {
  unknown @0;
  absent @1;
  pending @2;
  active @3;
  cancelled @4;
}

struct Observation {
  key @0 :JobFile.AttemptKey;
  answers @1 :OrderKind;
  problem @2 :Data;
  spool @3 :SpoolState;
  backend @4 :BackendState;
  backendId @5 :Data;
  backendReason @6 :Data;
  start @7 :JobFile.RunStart;
  result @8 :JobFile.RunResult;
}

struct Handover {
  spec @0 :JobFile.JobSpec;
  details @1 :JobFile.JobDetails;
  placement @2 :JobFile.Placement;
}
