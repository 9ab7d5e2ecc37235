// Pairs the fields of peer.h with those of peer.capnp.
#pragma once

#include "schema/peer.h"
#include "schema/wire/job_fields.h"
#include "schema/wire/mapping.h"
#include "schema/wire/peer.capnp.h"

namespace ferry::codec {

FERRY_STRUCT(Forward)
  FERRY_FIELD(key, Key)
  FERRY_FIELD(spec, Spec)
  FERRY_FIELD(details, Details)
  FERRY_FIELD(queue, Queue)
  FERRY_FIELD(runAs, RunAs)
  FERRY_FIELD(sharedFiles, SharedFiles)
  FERRY_FIELD(withdrawn, Withdrawn)
  FERRY_FIELD(mayHaveRun, MayHaveRun)
  FERRY_FIELD(mobility, Mobility)
FERRY_END

FERRY_STRUCT(Control)
  FERRY_FIELD(key, Key)
  FERRY_FIELD(intent, Intent)
  FERRY_FIELD(reason, Reason)
  FERRY_FIELD(signal, Signal)
  FERRY_FIELD(paused, Paused)
FERRY_END

FERRY_STRUCT(Release)
  FERRY_FIELD(key, Key)
  FERRY_FIELD(keepOutput, KeepOutput)
  FERRY_FIELD(tookLeftovers, TookLeftovers)
FERRY_END

FERRY_STRUCT(Report)
  FERRY_FIELD(key, Key)
  FERRY_FIELD(execution, Execution)
  FERRY_FIELD(askedThere, AskedThere)
  FERRY_FIELD(killedBy, KilledBy)
  FERRY_FIELD(capacityGeneration, Chances)
FERRY_END

FERRY_STRUCT(Holding)
  FERRY_FIELD(key, Key)
  FERRY_FIELD(spec, Spec)
  FERRY_FIELD(details, Details)
  FERRY_FIELD(queue, Queue)
  FERRY_FIELD(execution, Execution)
FERRY_END

FERRY_STRUCT(Inquiry)
  FERRY_FIELD(jobs, Jobs)
FERRY_END

FERRY_STRUCT(HoldingsEnd)
FERRY_END

FERRY_STRUCT(Reconciled)
FERRY_END

FERRY_STRUCT(Message)
  FERRY_CASE(Forward)
  FERRY_CASE(Control)
  FERRY_CASE(Release)
  FERRY_CASE(Report)
  FERRY_CASE(Holding)
  FERRY_CASE(HoldingsEnd)
  FERRY_CASE(Reconciled)
  FERRY_CASE(Inquiry)
  FERRY_NO_OTHER_CASE
FERRY_END

FERRY_STRUCT(Progress)
  FERRY_FIELD(era, Era)
  FERRY_FIELD(transmitted, Transmitted)
  FERRY_FIELD(acknowledged, Acknowledged)
  FERRY_FIELD(applied, Applied)
FERRY_END

FERRY_STRUCT(Hello)
  FERRY_FIELD(cluster, Cluster)
  FERRY_FIELD(epoch, Epoch)
  FERRY_FIELD(progress, Progress)
  FERRY_FIELD(established, Established)
  FERRY_FIELD(receiverBehind, ReceiverBehind)
  FERRY_FIELD(highestIdSeen, HighestIdSeen)
  FERRY_FIELD(newestVersion, NewestVersion)
  FERRY_FIELD(release, Release)
FERRY_END

FERRY_STRUCT(Acknowledge)
  FERRY_FIELD(applied, Applied)
FERRY_END

FERRY_STRUCT(Delivery)
  FERRY_FIELD(sequence, Sequence)
  FERRY_FIELD(message, Message)
  FERRY_FIELD(contents, Contents)
FERRY_END

FERRY_STRUCT(QueueOffer)
  FERRY_FIELD(queue, Queue)
  FERRY_FIELD(hosts, Hosts)
  FERRY_FIELD(hasBacklog, HasBacklog)
  FERRY_FIELD(backlogJobs, BacklogJobs)
  FERRY_FIELD(backlogTasks, BacklogTasks)
  FERRY_FIELD(allowsExclusive, AllowsExclusive)
  FERRY_FIELD(ceilings, Ceilings)
  FERRY_FIELD(waitingTasks, WaitingTasks)
FERRY_END

FERRY_STRUCT(Hold)
  FERRY_FIELD(from, From)
  FERRY_FIELD(until, Until)
  FERRY_FIELD(slots, Slots)
  FERRY_FIELD(memoryBytes, MemoryBytes)
  FERRY_FIELD(gpus, Gpus)
FERRY_END

FERRY_STRUCT(Summary)
  FERRY_FIELD(host, Host)
  FERRY_FIELD(admin, Admin)
  FERRY_FIELD(hosts, Hosts)
  FERRY_FIELD(queues, Queues)
  FERRY_FIELD(applied, Applied)
  FERRY_FIELD(capacityGeneration, Chances)
  FERRY_FIELD(rulesVersion, RulesVersion)
  FERRY_FIELD(abilities, Abilities)
  FERRY_FIELD(problem, Problem)
  FERRY_FIELD(plannable, Plannable)
  FERRY_FIELD(holds, Holds)
  FERRY_FIELD(revision, Revision)
  FERRY_FIELD(sharedFiles, SharedFiles)
FERRY_END

FERRY_STRUCT(WaitReason)
  FERRY_FIELD(user, User)
  FERRY_FIELD(project, Project)
  FERRY_FIELD(tasks, Tasks)
  FERRY_FIELD(verdict, Verdict)
  FERRY_FIELD(jobs, Jobs)
FERRY_END

FERRY_STRUCT(WaitReasons)
  FERRY_FIELD(reasons, Reasons)
FERRY_END

FERRY_STRUCT(ReadChunk)
  FERRY_FIELD(request, Request)
  FERRY_FIELD(key, Key)
  FERRY_FIELD(part, Part)
  FERRY_FIELD(offset, Offset)
  FERRY_FIELD(copy, Copy)
  FERRY_MAYBE(inputEvent, InputEvent)
FERRY_END

FERRY_STRUCT(Chunk)
  FERRY_FIELD(request, Request)
  FERRY_FIELD(bytes, Bytes)
  FERRY_FIELD(problem, Problem)
  FERRY_FIELD(checksum, Checksum)
  FERRY_FIELD(fileBytes, FileBytes)
  FERRY_FIELD(fileMode, FileMode)
  FERRY_FIELD(fileVersion, FileVersion)
  FERRY_FIELD(missing, Missing)
FERRY_END

FERRY_STRUCT(Frame)
  FERRY_FIELD(version, Version)
  FERRY_FIELD(senderSession, SenderSession)
  FERRY_FIELD(receiverSession, ReceiverSession)
  FERRY_FIELD(count, Count)
  FERRY_FIELD(sent, Sent)
  FERRY_CASE(Hello)
  FERRY_CASE(Acknowledge)
  FERRY_CASE(Delivery)
  FERRY_CASE(Summary)
  FERRY_CASE(WaitReasons)
  FERRY_CASE(ReadChunk)
  FERRY_CASE(Chunk)
  FERRY_NO_OTHER_CASE
FERRY_END

}  // namespace ferry::codec
