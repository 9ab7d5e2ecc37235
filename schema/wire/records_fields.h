// Pairs the fields of records.h with those of records.capnp.
#pragma once

#include "schema/records.h"
#include "schema/wire/client_fields.h"
#include "schema/wire/job_fields.h"
#include "schema/wire/mapping.h"
#include "schema/wire/peer_fields.h"
#include "schema/wire/records.capnp.h"

namespace ferry::codec {

FERRY_STRUCT(Identity)
  FERRY_FIELD(cluster, Cluster)
  FERRY_FIELD(epoch, Epoch)
  FERRY_FIELD(lastJobId, LastJobId)
  FERRY_FIELD(restored, Restored)
  FERRY_FIELD(rewoundUpTo, RewoundUpTo)
  FERRY_FIELD(closedQueues, ClosedQueues)
  FERRY_FIELD(inactiveQueues, InactiveQueues)
  FERRY_FIELD(reservationsMade, ReservationsMade)
  FERRY_FIELD(drained, Drained)
  FERRY_FIELD(drainedPeers, DrainedPeers)
  FERRY_FIELD(retentionTime, RetentionTime)
FERRY_END

FERRY_STRUCT(ConditionStep)
  FERRY_FIELD(test, Test)
  FERRY_FIELD(comparison, Comparison)
  FERRY_FIELD(number, Number)
  FERRY_FIELD(jobs, Jobs)
  FERRY_FIELD(paired, Paired)
FERRY_END

FERRY_STRUCT(Gate)
  FERRY_FIELD(condition, Condition)
  FERRY_FIELD(killsOrphan, KillsOrphan)
  FERRY_FIELD(begin, Begin)
FERRY_END

FERRY_STRUCT(Elements)
  FERRY_FIELD(indexes, Indexes)
  FERRY_FIELD(limit, Limit)
  FERRY_FIELD(next, Next)
  FERRY_FIELD(takenEarly, TakenEarly)
  FERRY_FIELD(inside, Inside)
  FERRY_FIELD(done, Done)
  FERRY_FIELD(exited, Exited)
  FERRY_FIELD(highestExitCode, HighestExitCode)
FERRY_END

FERRY_STRUCT(Job)
  FERRY_FIELD(id, Id)
  FERRY_FIELD(epoch, Epoch)
  FERRY_FIELD(spec, Spec)
  FERRY_FIELD(intent, Intent)
  FERRY_FIELD(killedBy, KilledBy)
  FERRY_FIELD(submittedHeld, SubmittedHeld)
  FERRY_FIELD(adopted, Adopted)
  FERRY_FIELD(lastAttempt, LastAttempt)
  FERRY_MAYBE(placement, Placement)
  FERRY_FIELD(events, Events)
  FERRY_FIELD(afterwards, Afterwards)
  FERRY_FIELD(failedLaunches, FailedLaunches)
  FERRY_FIELD(index, Index)
  FERRY_MAYBE(gate, Gate)
  FERRY_MAYBE(elements, Elements)
  FERRY_FIELD(standsAt, StandsAt)
  FERRY_FIELD(shift, Shift)
  FERRY_FIELD(preExecFailures, PreExecFailures)
  FERRY_FIELD(exitRequeues, ExitRequeues)
  FERRY_FIELD(earlierRuns, EarlierRuns)
FERRY_END

FERRY_STRUCT(StoredSubmission)
  FERRY_FIELD(id, Id)
  FERRY_FIELD(token, Token)
  FERRY_FIELD(details, Details)
  FERRY_MAYBE(asked, Asked)
FERRY_END

FERRY_STRUCT(Attempt)
  FERRY_FIELD(key, Key)
  FERRY_FIELD(spec, Spec)
  FERRY_FIELD(details, Details)
  FERRY_FIELD(queue, Queue)
  FERRY_FIELD(sharedFiles, SharedFiles)
  FERRY_FIELD(received, Received)
  FERRY_FIELD(arrivedAfter, ArrivedAfter)
  FERRY_MAYBE(account, Account)
  FERRY_FIELD(execution, Execution)
  FERRY_FIELD(intent, Intent)
  FERRY_FIELD(killedBy, KilledBy)
  FERRY_FIELD(killAtOnce, KillAtOnce)
  FERRY_FIELD(askedHere, AskedHere)
  FERRY_FIELD(prepared, Prepared)
  FERRY_FIELD(mayHaveRun, MayHaveRun)
  FERRY_FIELD(backendId, BackendId)
  FERRY_FIELD(events, Events)
  FERRY_FIELD(tasks, Tasks)
  FERRY_FIELD(staged, Staged)
  FERRY_FIELD(paused, Paused)
  FERRY_FIELD(mobility, Mobility)
FERRY_END

FERRY_STRUCT(PeerRecord)
  FERRY_FIELD(cluster, Cluster)
  FERRY_FIELD(epoch, Epoch)
  FERRY_FIELD(progress, Progress)
  FERRY_FIELD(queued, Queued)
  FERRY_FIELD(reconciling, Reconciling)
  FERRY_FIELD(highestIdSeen, HighestIdSeen)
  FERRY_FIELD(silentSince, SilentSince)
  FERRY_FIELD(awaited, Awaited)
FERRY_END

FERRY_STRUCT(OutboxEntry)
  FERRY_FIELD(peer, Peer)
  FERRY_FIELD(sequence, Sequence)
  FERRY_FIELD(message, Message)
FERRY_END

FERRY_STRUCT(Group)
  FERRY_FIELD(name, Name)
  FERRY_FIELD(external, External)
  FERRY_FIELD(gid, Gid)
  FERRY_FIELD(members, Members)
FERRY_END

FERRY_STRUCT(Retention)
  FERRY_FIELD(hash, Hash)
  FERRY_FIELD(until, Until)
FERRY_END

FERRY_STRUCT(CleanupTask)
  FERRY_FIELD(due, Due)
  FERRY_FIELD(kind, Kind)
  FERRY_FIELD(key, Key)
  FERRY_FIELD(account, Account)
FERRY_END

FERRY_STRUCT(PastUse)
  FERRY_FIELD(queue, Queue)
  FERRY_FIELD(user, User)
  FERRY_FIELD(userGroup, UserGroup)
  FERRY_FIELD(asOf, AsOf)
  FERRY_FIELD(cpuTime, CpuTime)
  FERRY_FIELD(runTime, RunTime)
FERRY_END

}  // namespace ferry::codec
