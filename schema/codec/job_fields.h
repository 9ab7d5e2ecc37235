// Pairs the fields of job.h with those of job.capnp.
#pragma once

#include "schema/codec/mapping.h"
#include "schema/job.capnp.h"
#include "schema/job.h"

namespace ferry::codec {

FERRY_STRUCT(JobRef)
  FERRY_FIELD(origin, Origin)
  FERRY_FIELD(id, Id)
FERRY_END

FERRY_STRUCT(AttemptKey)
  FERRY_FIELD(origin, Origin)
  FERRY_FIELD(epoch, Epoch)
  FERRY_FIELD(id, Id)
  FERRY_FIELD(index, Index)
  FERRY_FIELD(attempt, Attempt)
FERRY_END

FERRY_STRUCT(Account)
  FERRY_FIELD(name, Name)
  FERRY_FIELD(uid, Uid)
  FERRY_FIELD(gid, Gid)
  FERRY_FIELD(groups, Groups)
  FERRY_FIELD(home, Home)
FERRY_END

FERRY_STRUCT(ClusterChoice)
  FERRY_FIELD(cluster, Cluster)
  FERRY_FIELD(preference, Preference)
  FERRY_FIELD(excluded, Excluded)
FERRY_END

FERRY_STRUCT(Terms)
  FERRY_FIELD(user, User)
  FERRY_FIELD(queue, Queue)
  FERRY_FIELD(project, Project)
  FERRY_FIELD(userGroup, UserGroup)
  FERRY_FIELD(tasks, Tasks)
  FERRY_FIELD(clusters, Clusters)
FERRY_END

FERRY_STRUCT(ContentRef)
  FERRY_FIELD(hash, Hash)
  FERRY_FIELD(bytes, Bytes)
FERRY_END

FERRY_STRUCT(Content)
  FERRY_FIELD(hash, Hash)
  FERRY_FIELD(bytes, Bytes)
FERRY_END

FERRY_STRUCT(JobSpec)
  FERRY_FIELD(terms, Terms)
  FERRY_FIELD(token, Token)
  FERRY_FIELD(name, Name)
  FERRY_FIELD(named, Named)
  FERRY_FIELD(fromHost, FromHost)
  FERRY_FIELD(submitted, Submitted)
  FERRY_FIELD(runLimit, RunLimit)
  FERRY_FIELD(script, Script)
  FERRY_FIELD(environment, Environment)
  FERRY_FIELD(rerunnable, Rerunnable)
FERRY_END

FERRY_STRUCT(OutputFile)
  FERRY_FIELD(path, Path)
  FERRY_FIELD(overwrite, Overwrite)
FERRY_END

FERRY_STRUCT(JobDetails)
  FERRY_FIELD(command, Command)
  FERRY_FIELD(submitDir, SubmitDir)
  FERRY_FIELD(workDir, WorkDir)
  FERRY_FIELD(home, Home)
  FERRY_FIELD(input, Input)
  FERRY_FIELD(output, Output)
  FERRY_FIELD(error, Error)
  FERRY_FIELD(umask, Umask)
  FERRY_FIELD(unusedOptions, UnusedOptions)
FERRY_END

FERRY_STRUCT(RunStart)
  FERRY_FIELD(host, Host)
  FERRY_FIELD(pid, Pid)
  FERRY_FIELD(time, Time)
  FERRY_FIELD(workDir, WorkDir)
  FERRY_FIELD(home, Home)
  FERRY_FIELD(scratch, Scratch)
FERRY_END

FERRY_STRUCT(RunResult)
  FERRY_FIELD(time, Time)
  FERRY_FIELD(hasExitCode, HasExitCode)
  FERRY_FIELD(exitCode, ExitCode)
  FERRY_FIELD(reason, Reason)
  FERRY_FIELD(message, Message)
  FERRY_FIELD(cpuTime, CpuTime)
  FERRY_FIELD(maxMemoryBytes, MaxMemoryBytes)
  FERRY_FIELD(outputBytes, OutputBytes)
  FERRY_FIELD(errorBytes, ErrorBytes)
  FERRY_FIELD(delivered, Delivered)
  FERRY_FIELD(scratchKept, ScratchKept)
FERRY_END

FERRY_STRUCT(Verdict)
  FERRY_FIELD(cluster, Cluster)
  FERRY_FIELD(queue, Queue)
  FERRY_FIELD(obstacle, Obstacle)
  FERRY_FIELD(reason, Reason)
  FERRY_FIELD(detail, Detail)
  FERRY_FIELD(source, Source)
  FERRY_FIELD(remedy, Remedy)
FERRY_END

FERRY_STRUCT(Execution)
  FERRY_FIELD(phase, Phase)
  FERRY_FIELD(account, Account)
  FERRY_MAYBE(start, Start)
  FERRY_MAYBE(result, Result)
  FERRY_MAYBE(refusal, Refusal)
FERRY_END

FERRY_STRUCT(Placement)
  FERRY_FIELD(key, Key)
  FERRY_FIELD(cluster, Cluster)
  FERRY_FIELD(queue, Queue)
  FERRY_FIELD(time, Time)
  FERRY_FIELD(execution, Execution)
FERRY_END

FERRY_STRUCT(JobEvent)
  FERRY_FIELD(time, Time)
  FERRY_FIELD(kind, Kind)
  FERRY_FIELD(text, Text)
  FERRY_FIELD(signal, Signal)
  FERRY_FIELD(request, Request)
FERRY_END

FERRY_STRUCT(KeptOutput)
  FERRY_FIELD(folder, Folder)
  FERRY_FIELD(problem, Problem)
FERRY_END

FERRY_STRUCT(JobView)
  FERRY_FIELD(ref, Ref)
  FERRY_FIELD(spec, Spec)
  FERRY_MAYBE(details, Details)
  FERRY_FIELD(state, State)
  FERRY_MAYBE(placement, Placement)
  FERRY_FIELD(forwarded, Forwarded)
  FERRY_FIELD(events, Events)
  FERRY_MAYBE(result, Result)
  FERRY_FIELD(verdicts, Verdicts)
  FERRY_FIELD(staleSince, StaleSince)
  FERRY_FIELD(kept, Kept)
  FERRY_FIELD(submittedHeld, SubmittedHeld)
  FERRY_FIELD(lastAttempt, LastAttempt)
  FERRY_FIELD(adopted, Adopted)
FERRY_END

FERRY_STRUCT(HostClass)
  FERRY_FIELD(hosts, Hosts)
  FERRY_FIELD(slots, Slots)
  FERRY_FIELD(freeSlots, FreeSlots)
  FERRY_FIELD(memoryBytes, MemoryBytes)
  FERRY_FIELD(freeMemoryBytes, FreeMemoryBytes)
  FERRY_FIELD(gpus, Gpus)
  FERRY_FIELD(freeGpus, FreeGpus)
  FERRY_FIELD(features, Features)
FERRY_END

}  // namespace ferry::codec
