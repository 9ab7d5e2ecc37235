// Pairs the fields of job.h and resources.h with those of job.capnp.
#pragma once

#include "schema/job.h"
#include "schema/wire/job.capnp.h"
#include "schema/wire/mapping.h"

namespace ferry::codec {

// The nearest value that gateways and commands of revision 1 can decode.
constexpr EndReason standInFor(EndReason reason) {
  if (reason == EndReason::InputFailed) return EndReason::StartFailed;
  return reason == EndReason::Data ? EndReason::Backend : reason;
}

constexpr Obstacle standInFor(Obstacle obstacle) {
  return obstacle > Obstacle::QueueInactive ? Obstacle::NotReceiving : obstacle;
}

FERRY_STRUCT(SelectStep)
  FERRY_FIELD(operation, Operation)
  FERRY_FIELD(thousandths, Thousandths)
  FERRY_FIELD(isSize, IsSize)
  FERRY_FIELD(text, Text)
FERRY_END

FERRY_STRUCT(OrderKey)
  FERRY_FIELD(resource, Resource)
  FERRY_FIELD(reversed, Reversed)
FERRY_END

FERRY_STRUCT(Usage)
  FERRY_FIELD(resource, Resource)
  FERRY_FIELD(thousandths, Thousandths)
  FERRY_FIELD(per, Per)
FERRY_END

FERRY_STRUCT(Span)
  FERRY_FIELD(kind, Kind)
  FERRY_FIELD(tasks, Tasks)
FERRY_END

FERRY_STRUCT(GpuRequest)
  FERRY_FIELD(count, Count)
  FERRY_FIELD(per, Per)
  FERRY_FIELD(model, Model)
  FERRY_FIELD(memoryBytes, MemoryBytes)
  FERRY_FIELD(exclusiveProcess, ExclusiveProcess)
  FERRY_FIELD(exclusiveJob, ExclusiveJob)
  FERRY_FIELD(mps, Mps)
FERRY_END

FERRY_STRUCT(HostChoice)
  FERRY_FIELD(host, Host)
  FERRY_FIELD(cluster, Cluster)
  FERRY_FIELD(preference, Preference)
  FERRY_FIELD(first, First)
FERRY_END

FERRY_STRUCT(Requirement)
  FERRY_FIELD(select, Select)
  FERRY_FIELD(order, Order)
  FERRY_FIELD(same, Same)
  FERRY_FIELD(usage, Usage)
  FERRY_FIELD(span, Span)
  FERRY_FIELD(gpu, Gpu)
  FERRY_FIELD(hosts, Hosts)
  FERRY_FIELD(exclusive, Exclusive)
FERRY_END

FERRY_STRUCT(RunLimits)
  FERRY_FIELD(runTime, RunTime)
  FERRY_FIELD(cpuTime, CpuTime)
  FERRY_FIELD(memoryBytes, MemoryBytes)
  FERRY_FIELD(memoryRule, MemoryRule)
FERRY_END

FERRY_STRUCT(HostShare)
  FERRY_FIELD(names, Names)
  FERRY_FIELD(tasks, Tasks)
FERRY_END

FERRY_STRUCT(FileCopy)
  FERRY_FIELD(local, Local)
  FERRY_FIELD(remote, Remote)
  FERRY_FIELD(before, Before)
  FERRY_FIELD(after, After)
  FERRY_FIELD(append, Append)
FERRY_END

FERRY_STRUCT(ReturnedFile)
  FERRY_FIELD(bytes, Bytes)
  FERRY_FIELD(mode, Mode)
  FERRY_FIELD(problem, Problem)
FERRY_END

FERRY_STRUCT(JobRef)
  FERRY_FIELD(origin, Origin)
  FERRY_FIELD(id, Id)
  FERRY_FIELD(index, Index)
FERRY_END

FERRY_STRUCT(IndexRange)
  FERRY_FIELD(first, First)
  FERRY_FIELD(last, Last)
  FERRY_FIELD(step, Step)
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

FERRY_STRUCT(ApsOverride)
  FERRY_FIELD(kind, Kind)
  FERRY_FIELD(thousandths, Thousandths)
FERRY_END

FERRY_STRUCT(FolderIdentity)
  FERRY_FIELD(onHost, OnHost)
  FERRY_FIELD(onNetwork, OnNetwork)
FERRY_END

FERRY_STRUCT(JobFolders)
  FERRY_FIELD(folder, Folder)
  FERRY_FIELD(home, Home)
  FERRY_FIELD(fileSystem, FileSystem)
FERRY_END

FERRY_STRUCT(Credentials)
  FERRY_FIELD(names, Names)
  FERRY_FIELD(used, Used)
FERRY_END

FERRY_STRUCT(SafeUnchecked)
  FERRY_FIELD(inSharedFolder, InSharedFolder)
  FERRY_FIELD(inPrivateFolder, InPrivateFolder)
FERRY_END

FERRY_STRUCT(JobClass)
  FERRY_FIELD(user, User)
  FERRY_FIELD(queue, Queue)
  FERRY_FIELD(project, Project)
  FERRY_FIELD(userGroup, UserGroup)
  FERRY_FIELD(tasks, Tasks)
  FERRY_FIELD(clusters, Clusters)
  FERRY_FIELD(maxTasks, MaxTasks)
  FERRY_FIELD(application, Application)
  FERRY_FIELD(requirement, Requirement)
  FERRY_FIELD(limits, Limits)
  FERRY_FIELD(copiesFiles, CopiesFiles)
  FERRY_FIELD(needs, Needs)
  FERRY_FIELD(jobGroup, JobGroup)
  FERRY_FIELD(priority, Priority)
  FERRY_FIELD(aps, Aps)
  FERRY_FIELD(reservation, Reservation)
  FERRY_FIELD(folders, Folders)
  FERRY_FIELD(credentials, Credentials)
  FERRY_FIELD(safeUnchecked, SafeUnchecked)
  FERRY_FIELD(copiesInPlace, CopiesInPlace)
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
  FERRY_FIELD(jobClass, Terms)
  FERRY_FIELD(token, Token)
  FERRY_FIELD(name, Name)
  FERRY_FIELD(named, Named)
  FERRY_FIELD(fromHost, FromHost)
  FERRY_FIELD(submitted, Submitted)
  FERRY_FIELD(runLimit, RunLimit)
  FERRY_FIELD(script, Script)
  FERRY_FIELD(environment, Environment)
  FERRY_FIELD(rerunnable, Rerunnable)
  FERRY_FIELD(revision, Revision)
  FERRY_MAYBE(screenedEnvironment, ScreenedEnvironment)
FERRY_END

FERRY_STRUCT(OutputFile)
  FERRY_FIELD(path, Path)
  FERRY_FIELD(overwrite, Overwrite)
FERRY_END

FERRY_STRUCT(RequeueRule)
  FERRY_FIELD(all, All)
  FERRY_FIELD(codes, Codes)
  FERRY_FIELD(elsewhere, Elsewhere)
FERRY_END

FERRY_STRUCT(MailWishes)
  FERRY_FIELD(address, Address)
  FERRY_FIELD(atStart, AtStart)
  FERRY_FIELD(atEnd, AtEnd)
  FERRY_FIELD(ifExited, IfExited)
FERRY_END

FERRY_STRUCT(WindowSize)
  FERRY_FIELD(rows, Rows)
  FERRY_FIELD(columns, Columns)
FERRY_END

FERRY_STRUCT(InputEvent)
  FERRY_FIELD(number, Number)
  FERRY_FIELD(typed, Typed)
  FERRY_FIELD(endsInput, EndsInput)
  FERRY_FIELD(window, Window)
FERRY_END

FERRY_STRUCT(FolderSurvey)
  FERRY_FIELD(folder, Folder)
  FERRY_FIELD(home, Home)
  FERRY_FIELD(identities, Identities)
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
  FERRY_FIELD(requestedResources, RequestedResources)
  FERRY_FIELD(copies, Copies)
  FERRY_FIELD(indexes, Indexes)
  FERRY_FIELD(arrayLimit, ArrayLimit)
  FERRY_FIELD(dependency, Dependency)
  FERRY_FIELD(killsOrphan, KillsOrphan)
  FERRY_FIELD(begin, Begin)
  FERRY_FIELD(preExec, PreExec)
  FERRY_FIELD(postExec, PostExec)
  FERRY_FIELD(loginShell, LoginShell)
  FERRY_FIELD(requeue, Requeue)
  FERRY_FIELD(mail, Mail)
  FERRY_FIELD(interaction, Interaction)
  FERRY_FIELD(window, Window)
  FERRY_FIELD(survey, Survey)
  FERRY_FIELD(namedVariables, NamedVariables)
  FERRY_FIELD(programVariables, ProgramVariables)
FERRY_END

FERRY_STRUCT(RunStart)
  FERRY_FIELD(host, Host)
  FERRY_FIELD(pid, Pid)
  FERRY_FIELD(time, Time)
  FERRY_FIELD(workDir, WorkDir)
  FERRY_FIELD(home, Home)
  FERRY_FIELD(scratch, Scratch)
  FERRY_FIELD(hosts, Hosts)
  FERRY_FIELD(sight, Sight)
FERRY_END

FERRY_STRUCT(RunResult)
  FERRY_FIELD(time, Time)
  FERRY_FIELD(hasExitCode, HasExitCode)
  FERRY_FIELD(exitCode, ExitCode)
  FERRY_GROWN_ENUM(reason, Reason)
  FERRY_FIELD(message, Message)
  FERRY_FIELD(cpuTime, CpuTime)
  FERRY_FIELD(maxMemoryBytes, MaxMemoryBytes)
  FERRY_FIELD(outputBytes, OutputBytes)
  FERRY_FIELD(errorBytes, ErrorBytes)
  FERRY_FIELD(delivered, Delivered)
  FERRY_FIELD(scratchKept, ScratchKept)
  FERRY_FIELD(returned, Returned)
  FERRY_FIELD(postExecCode, PostExecCode)
  FERRY_FIELD(keptUntil, KeptUntil)
FERRY_END

FERRY_STRUCT(Verdict)
  FERRY_FIELD(cluster, Cluster)
  FERRY_FIELD(queue, Queue)
  FERRY_GROWN_ENUM(obstacle, Obstacle)
  FERRY_FIELD(reason, Reason)
  FERRY_FIELD(detail, Detail)
  FERRY_FIELD(source, Source)
  FERRY_FIELD(remedy, Remedy)
  FERRY_FIELD(plannedStart, PlannedStart)
FERRY_END

FERRY_STRUCT(Extension)
  FERRY_FIELD(granted, Granted)
  FERRY_FIELD(grace, Grace)
  FERRY_FIELD(last, Last)
  FERRY_FIELD(requeues, Requeues)
FERRY_END

FERRY_STRUCT(Execution)
  FERRY_FIELD(phase, Phase)
  FERRY_FIELD(account, Account)
  FERRY_MAYBE(start, Start)
  FERRY_MAYBE(result, Result)
  FERRY_MAYBE(refusal, Refusal)
  FERRY_FIELD(suspendedBySystem, SuspendedBySystem)
  FERRY_FIELD(byRunWindow, ByRunWindow)
  FERRY_MAYBE(extension, Extension)
  FERRY_FIELD(declined, Declined)
FERRY_END

FERRY_STRUCT(Placement)
  FERRY_FIELD(key, Key)
  FERRY_FIELD(cluster, Cluster)
  FERRY_FIELD(queue, Queue)
  FERRY_FIELD(time, Time)
  FERRY_FIELD(execution, Execution)
  FERRY_FIELD(tasks, Tasks)
  FERRY_FIELD(paused, Paused)
  FERRY_FIELD(mobility, Mobility)
  FERRY_FIELD(withCredentials, WithCredentials)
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
  FERRY_FIELD(copyProblem, CopyProblem)
  FERRY_FIELD(leftoversFolder, LeftoversFolder)
  FERRY_FIELD(leftoversProblem, LeftoversProblem)
FERRY_END

FERRY_STRUCT(ArrayStatus)
  FERRY_FIELD(indexes, Indexes)
  FERRY_FIELD(limit, Limit)
  FERRY_FIELD(pending, Pending)
  FERRY_FIELD(held, Held)
  FERRY_FIELD(running, Running)
  FERRY_FIELD(suspended, Suspended)
  FERRY_FIELD(systemSuspended, SystemSuspended)
  FERRY_FIELD(done, Done)
  FERRY_FIELD(exited, Exited)
FERRY_END

FERRY_STRUCT(Score)
  FERRY_FIELD(name, Name)
  FERRY_FIELD(thousandths, Thousandths)
FERRY_END

FERRY_STRUCT(RunUse)
  FERRY_FIELD(cluster, Cluster)
  FERRY_FIELD(host, Host)
  FERRY_FIELD(runTime, RunTime)
  FERRY_FIELD(slotTime, SlotTime)
  FERRY_FIELD(cpuTime, CpuTime)
  FERRY_FIELD(maxMemoryBytes, MaxMemoryBytes)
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
  FERRY_MAYBE(array, Array)
  FERRY_FIELD(scores, Scores)
  FERRY_FIELD(earlierRuns, EarlierRuns)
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
  FERRY_FIELD(names, Names)
  FERRY_FIELD(state, State)
  FERRY_FIELD(type, Type)
  FERRY_FIELD(model, Model)
  FERRY_FIELD(gpuModel, GpuModel)
  FERRY_FIELD(tmpBytes, TmpBytes)
  FERRY_FIELD(swapBytes, SwapBytes)
  FERRY_FIELD(profile, Profile)
  FERRY_FIELD(bootTime, BootTime)
FERRY_END

}  // namespace ferry::codec
