// Pairs the fields of client.h with those of client.capnp.
#pragma once

#include "schema/bounds.h"
#include "schema/client.h"
#include "schema/wire/client.capnp.h"
#include "schema/wire/job_fields.h"
#include "schema/wire/mapping.h"

namespace ferry::codec {

template <>
inline constexpr std::size_t kMaxListLength<Submit> = bounds::kJobsPerRequest;

FERRY_STRUCT(ResourceOptions)
  FERRY_FIELD(requirements, Requirements)
  FERRY_FIELD(gpu, Gpu)
  FERRY_FIELD(hosts, Hosts)
  FERRY_FIELD(memoryLimit, MemoryLimit)
  FERRY_FIELD(cpuLimit, CpuLimit)
  FERRY_FIELD(exclusive, Exclusive)
  FERRY_FIELD(maxTasks, MaxTasks)
  FERRY_FIELD(application, Application)
FERRY_END

FERRY_STRUCT(Submit)
  FERRY_FIELD(token, Token)
  FERRY_FIELD(queues, Queues)
  FERRY_FIELD(queuesAreDefault, QueuesAreDefault)
  FERRY_FIELD(name, Name)
  FERRY_FIELD(project, Project)
  FERRY_FIELD(userGroup, UserGroup)
  FERRY_FIELD(tasks, Tasks)
  FERRY_FIELD(clusters, Clusters)
  FERRY_FIELD(runLimit, RunLimit)
  FERRY_FIELD(hold, Hold)
  FERRY_FIELD(fromHost, FromHost)
  FERRY_FIELD(details, Details)
  FERRY_FIELD(script, Script)
  FERRY_FIELD(environment, Environment)
  FERRY_FIELD(rerun, Rerun)
  FERRY_FIELD(resources, Resources)
  FERRY_FIELD(jobGroup, JobGroup)
  FERRY_FIELD(priority, Priority)
  FERRY_FIELD(reservation, Reservation)
  FERRY_FIELD(aps, Aps)
FERRY_END

FERRY_STRUCT(Submitted)
  FERRY_FIELD(id, Id)
  FERRY_FIELD(queue, Queue)
  FERRY_FIELD(defaultQueue, DefaultQueue)
FERRY_END

FERRY_STRUCT(SubmitMany)
  FERRY_FIELD(jobs, Jobs)
  FERRY_FIELD(environment, Environment)
FERRY_END

FERRY_STRUCT(SubmittedMany)
  FERRY_FIELD(jobs, Jobs)
FERRY_END

FERRY_STRUCT(JobFilter)
  FERRY_FIELD(users, Users)
  FERRY_FIELD(queue, Queue)
  FERRY_FIELD(name, Name)
  FERRY_FIELD(project, Project)
  FERRY_FIELD(states, States)
  FERRY_FIELD(forwardedOnly, ForwardedOnly)
  FERRY_FIELD(jobGroup, JobGroup)
FERRY_END

FERRY_STRUCT(ListJobs)
  FERRY_FIELD(jobs, Jobs)
  FERRY_FIELD(filter, Filter)
  FERRY_FIELD(reach, Reach)
  FERRY_FIELD(withDetails, WithDetails)
  FERRY_FIELD(withVerdicts, WithVerdicts)
  FERRY_FIELD(after, After)
  FERRY_FIELD(elementsOf, ElementsOf)
  FERRY_FIELD(wholeArrays, WholeArrays)
  FERRY_FIELD(withLookalikes, WithLookalikes)
FERRY_END

FERRY_STRUCT(SimilarJob)
  FERRY_FIELD(model, Model)
  FERRY_FIELD(id, Id)
  FERRY_FIELD(index, Index)
  FERRY_FIELD(name, Name)
  FERRY_FIELD(submitted, Submitted)
FERRY_END

FERRY_STRUCT(JobPage)
  FERRY_FIELD(cluster, Cluster)
  FERRY_FIELD(jobs, Jobs)
  FERRY_MAYBE(next, Next)
  FERRY_FIELD(similarJobs, SimilarJobs)
FERRY_END

FERRY_STRUCT(ControlJobs)
  FERRY_FIELD(token, Token)
  FERRY_FIELD(jobs, Jobs)
  FERRY_FIELD(action, Action)
  FERRY_FIELD(signal, Signal)
FERRY_END

FERRY_STRUCT(Controlled)
  FERRY_FIELD(outcomes, Outcomes)
FERRY_END

FERRY_STRUCT(AwaitJob)
  FERRY_FIELD(job, Job)
  FERRY_FIELD(untilStarted, UntilStarted)
  FERRY_FIELD(whileIn, WhileIn)
FERRY_END

FERRY_STRUCT(Peek)
  FERRY_FIELD(job, Job)
  FERRY_FIELD(part, Part)
  FERRY_FIELD(offset, Offset)
FERRY_END

FERRY_STRUCT(Peeked)
  FERRY_FIELD(bytes, Bytes)
  FERRY_FIELD(jobEnded, JobEnded)
  FERRY_FIELD(attempt, Attempt)
FERRY_END

FERRY_STRUCT(Feed)
  FERRY_FIELD(job, Job)
  FERRY_FIELD(inputEvent, InputEvent)
FERRY_END

FERRY_STRUCT(Fed)
  FERRY_FIELD(taken, Taken)
FERRY_END

FERRY_STRUCT(Describe)
  FERRY_FIELD(topic, Topic)
  FERRY_FIELD(names, Names)
FERRY_END

FERRY_STRUCT(Tally)
  FERRY_FIELD(pending, Pending)
  FERRY_FIELD(held, Held)
  FERRY_FIELD(running, Running)
  FERRY_FIELD(suspended, Suspended)
FERRY_END

FERRY_STRUCT(Flow)
  FERRY_FIELD(localQueue, LocalQueue)
  FERRY_FIELD(sends, Sends)
  FERRY_FIELD(remoteQueue, RemoteQueue)
  FERRY_FIELD(cluster, Cluster)
  FERRY_FIELD(status, Status)
FERRY_END

FERRY_STRUCT(FolderSharing)
  FERRY_FIELD(stated, Stated)
  FERRY_FIELD(comparable, Comparable)
  FERRY_FIELD(usersSeen, UsersSeen)
  FERRY_FIELD(usersUnseen, UsersUnseen)
FERRY_END

FERRY_STRUCT(ClusterStatus)
  FERRY_FIELD(name, Name)
  FERRY_FIELD(up, Up)
  FERRY_FIELD(since, Since)
  FERRY_FIELD(problem, Problem)
  FERRY_FIELD(address, Address)
  FERRY_FIELD(host, Host)
  FERRY_FIELD(admin, Admin)
  FERRY_FIELD(hosts, Hosts)
  FERRY_FIELD(slots, Slots)
  FERRY_FIELD(freeSlots, FreeSlots)
  FERRY_FIELD(jobsWaiting, JobsWaiting)
  FERRY_FIELD(jobsRunning, JobsRunning)
  FERRY_FIELD(jobsReceived, JobsReceived)
  FERRY_FIELD(outboxDepth, OutboxDepth)
  FERRY_FIELD(drained, Drained)
  FERRY_FIELD(release, Release)
  FERRY_FIELD(clockAheadMillis, ClockAheadMillis)
  FERRY_FIELD(jobsUncollected, JobsUncollected)
  FERRY_FIELD(folders, Folders)
FERRY_END

FERRY_STRUCT(ClusterList)
  FERRY_FIELD(clusters, Clusters)
  FERRY_FIELD(flows, Flows)
FERRY_END

FERRY_STRUCT(Setting)
  FERRY_FIELD(name, Name)
  FERRY_FIELD(value, Value)
FERRY_END

FERRY_STRUCT(ShareRow)
  FERRY_FIELD(parent, Parent)
  FERRY_FIELD(name, Name)
  FERRY_FIELD(shares, Shares)
  FERRY_FIELD(priority, Priority)
  FERRY_FIELD(slots, Slots)
  FERRY_FIELD(forwardedSlots, ForwardedSlots)
  FERRY_FIELD(cpuTime, CpuTime)
  FERRY_FIELD(runTime, RunTime)
FERRY_END

FERRY_STRUCT(QueueStatus)
  FERRY_FIELD(name, Name)
  FERRY_FIELD(description, Description)
  FERRY_FIELD(priority, Priority)
  FERRY_FIELD(isDefault, IsDefault)
  FERRY_FIELD(maxSlots, MaxSlots)
  FERRY_FIELD(maxSlotsPerUser, MaxSlotsPerUser)
  FERRY_FIELD(tally, Tally)
  FERRY_FIELD(users, Users)
  FERRY_FIELD(hosts, Hosts)
  FERRY_FIELD(sendJobsTo, SendJobsTo)
  FERRY_FIELD(receiveJobsFrom, ReceiveJobsFrom)
  FERRY_FIELD(forwardUsers, ForwardUsers)
  FERRY_FIELD(jobBacklog, JobBacklog)
  FERRY_FIELD(taskBacklog, TaskBacklog)
  FERRY_FIELD(settings, Settings)
  FERRY_FIELD(closed, Closed)
  FERRY_FIELD(inactive, Inactive)
  FERRY_FIELD(shares, Shares)
FERRY_END

FERRY_STRUCT(QueueList)
  FERRY_FIELD(queues, Queues)
FERRY_END

FERRY_STRUCT(Consumer)
  FERRY_FIELD(names, Names)
  FERRY_FIELD(each, Each)
  FERRY_FIELD(member, Member)
FERRY_END

FERRY_STRUCT(LimitRow)
  FERRY_FIELD(name, Name)
  FERRY_FIELD(keyword, Keyword)
  FERRY_FIELD(source, Source)
  FERRY_FIELD(users, Users)
  FERRY_FIELD(queues, Queues)
  FERRY_FIELD(projects, Projects)
  FERRY_FIELD(clusters, Clusters)
  FERRY_FIELD(resource, Resource)
  FERRY_FIELD(used, Used)
  FERRY_FIELD(max, Max)
FERRY_END

FERRY_STRUCT(LimitList)
  FERRY_FIELD(rows, Rows)
FERRY_END

FERRY_STRUCT(GroupStatus)
  FERRY_FIELD(name, Name)
  FERRY_FIELD(members, Members)
  FERRY_FIELD(users, Users)
  FERRY_FIELD(admins, Admins)
  FERRY_FIELD(known, Known)
  FERRY_FIELD(priority, Priority)
FERRY_END

FERRY_STRUCT(GroupList)
  FERRY_FIELD(groups, Groups)
FERRY_END

FERRY_STRUCT(UserStatus)
  FERRY_FIELD(name, Name)
  FERRY_FIELD(known, Known)
  FERRY_FIELD(maxSlots, MaxSlots)
  FERRY_FIELD(maxPendingJobs, MaxPendingJobs)
  FERRY_FIELD(tally, Tally)
  FERRY_FIELD(priority, Priority)
FERRY_END

FERRY_STRUCT(UserList)
  FERRY_FIELD(users, Users)
FERRY_END

FERRY_STRUCT(Reconfigure)
FERRY_END

FERRY_STRUCT(Reconfigured)
  FERRY_FIELD(applied, Applied)
  FERRY_FIELD(problems, Problems)
FERRY_END

FERRY_STRUCT(Abandon)
  FERRY_FIELD(peer, Peer)
FERRY_END

FERRY_STRUCT(Abandoned)
  FERRY_FIELD(ended, Ended)
  FERRY_FIELD(requeued, Requeued)
  FERRY_FIELD(givenBack, GivenBack)
FERRY_END

FERRY_STRUCT(Backup)
  FERRY_FIELD(token, Token)
  FERRY_FIELD(folder, Folder)
FERRY_END

FERRY_STRUCT(BackedUp)
  FERRY_FIELD(bytes, Bytes)
FERRY_END

FERRY_STRUCT(Failure)
  FERRY_FIELD(kind, Kind)
  FERRY_FIELD(message, Message)
  FERRY_FIELD(retryAfter, RetryAfter)
FERRY_END

FERRY_STRUCT(AwaitCondition)
  FERRY_FIELD(condition, Condition)
FERRY_END

FERRY_STRUCT(ConditionSettled)
  FERRY_FIELD(holds, Holds)
FERRY_END

FERRY_STRUCT(ModifyJob)
  FERRY_FIELD(token, Token)
  FERRY_FIELD(job, Job)
  FERRY_FIELD(values, Values)
  FERRY_FIELD(options, Options)
FERRY_END

FERRY_STRUCT(Modified)
  FERRY_FIELD(queue, Queue)
FERRY_END

FERRY_STRUCT(MoveJob)
  FERRY_FIELD(token, Token)
  FERRY_FIELD(job, Job)
  FERRY_FIELD(fromTop, FromTop)
  FERRY_FIELD(position, Position)
FERRY_END

FERRY_STRUCT(Moved)
  FERRY_FIELD(position, Position)
FERRY_END

FERRY_STRUCT(ControlQueues)
  FERRY_FIELD(queues, Queues)
  FERRY_FIELD(action, Action)
  FERRY_FIELD(comment, Comment)
FERRY_END

FERRY_STRUCT(EditConfig)
  FERRY_FIELD(token, Token)
  FERRY_FIELD(action, Action)
  FERRY_FIELD(kind, Kind)
  FERRY_FIELD(name, Name)
  FERRY_FIELD(values, Values)
  FERRY_FIELD(comment, Comment)
FERRY_END

FERRY_STRUCT(KeyEdit)
  FERRY_FIELD(key, Key)
  FERRY_FIELD(value, Value)
  FERRY_FIELD(basis, Basis)
  FERRY_FIELD(fate, Fate)
FERRY_END

FERRY_STRUCT(ConfigEdit)
  FERRY_FIELD(number, Number)
  FERRY_FIELD(time, Time)
  FERRY_FIELD(user, User)
  FERRY_FIELD(request, Request)
  FERRY_FIELD(keys, Keys)
FERRY_END

FERRY_STRUCT(EditList)
  FERRY_FIELD(edits, Edits)
FERRY_END

FERRY_STRUCT(ReservationSpec)
  FERRY_FIELD(description, Description)
  FERRY_FIELD(users, Users)
  FERRY_FIELD(count, Count)
  FERRY_FIELD(wholeHosts, WholeHosts)
  FERRY_FIELD(hosts, Hosts)
  FERRY_FIELD(requirement, Requirement)
  FERRY_FIELD(begin, Begin)
  FERRY_FIELD(end, End)
  FERRY_FIELD(window, Window)
  FERRY_FIELD(open, Open)
FERRY_END

FERRY_STRUCT(Reserve)
  FERRY_FIELD(token, Token)
  FERRY_FIELD(action, Action)
  FERRY_FIELD(id, Id)
  FERRY_FIELD(spec, Terms)
  FERRY_FIELD(options, Options)
  FERRY_FIELD(beginMinutes, BeginMinutes)
  FERRY_FIELD(endMinutes, EndMinutes)
FERRY_END

FERRY_STRUCT(Reservation)
  FERRY_FIELD(id, Id)
  FERRY_FIELD(number, Number)
  FERRY_FIELD(token, Token)
  FERRY_FIELD(creator, Creator)
  FERRY_FIELD(spec, Terms)
  FERRY_FIELD(hosts, Hosts)
  FERRY_FIELD(state, State)
  FERRY_FIELD(usedSlots, UsedSlots)
FERRY_END

FERRY_STRUCT(ReservationList)
  FERRY_FIELD(reservations, Reservations)
FERRY_END

FERRY_STRUCT(Drain)
  FERRY_FIELD(peer, Peer)
  FERRY_FIELD(resumes, Resumes)
FERRY_END

FERRY_STRUCT(JobCount)
  FERRY_FIELD(queue, Queue)
  FERRY_FIELD(cluster, Cluster)
  FERRY_FIELD(jobs, Jobs)
FERRY_END

FERRY_STRUCT(WaitCount)
  FERRY_FIELD(reason, Reason)
  FERRY_FIELD(words, Words)
  FERRY_FIELD(jobs, Jobs)
FERRY_END

FERRY_STRUCT(TransferStatus)
  FERRY_FIELD(job, Job)
  FERRY_FIELD(peer, Peer)
  FERRY_FIELD(part, Part)
  FERRY_FIELD(bytes, Bytes)
  FERRY_FIELD(totalBytes, TotalBytes)
FERRY_END

FERRY_STRUCT(Overview)
  FERRY_FIELD(federation, Federation)
  FERRY_FIELD(jobs, Jobs)
  FERRY_FIELD(waits, Waits)
  FERRY_FIELD(limits, Limits)
  FERRY_FIELD(transfers, Transfers)
  FERRY_FIELD(missingCommands, MissingCommands)
  FERRY_FIELD(httpProblem, HttpProblem)
  FERRY_FIELD(turnedAway, TurnedAway)
FERRY_END

FERRY_STRUCT(Request)
  FERRY_FIELD(version, Version)
  FERRY_CASE(Submit)
  FERRY_CASE(ListJobs)
  FERRY_CASE(ControlJobs)
  FERRY_CASE(AwaitJob)
  FERRY_CASE(Peek)
  FERRY_CASE(Describe)
  FERRY_CASE(Reconfigure)
  FERRY_CASE(Abandon)
  FERRY_CASE(Backup)
  FERRY_CASE(AwaitCondition)
  FERRY_CASE(ModifyJob)
  FERRY_CASE(MoveJob)
  FERRY_CASE(ControlQueues)
  FERRY_CASE(Feed)
  FERRY_CASE(EditConfig)
  FERRY_CASE(Reserve)
  FERRY_CASE(SubmitMany)
  FERRY_CASE(Drain)
  FERRY_NO_OTHER_CASE
FERRY_END

FERRY_STRUCT(ClusterHosts)
  FERRY_FIELD(cluster, Cluster)
  FERRY_FIELD(problem, Problem)
  FERRY_FIELD(hosts, Hosts)
FERRY_END

FERRY_STRUCT(HostList)
  FERRY_FIELD(clusters, Clusters)
FERRY_END

FERRY_STRUCT(SettingList)
  FERRY_FIELD(settings, Settings)
FERRY_END

FERRY_STRUCT(ApplicationStatus)
  FERRY_FIELD(name, Name)
  FERRY_FIELD(description, Description)
  FERRY_FIELD(tally, Tally)
  FERRY_FIELD(settings, Settings)
FERRY_END

FERRY_STRUCT(ApplicationList)
  FERRY_FIELD(applications, Applications)
FERRY_END

FERRY_STRUCT(HomeWanted)
  FERRY_FIELD(home, Home)
FERRY_END

FERRY_STRUCT(Reply)
  FERRY_CASE(Failure)
  FERRY_CASE(Submitted)
  FERRY_CASE(JobPage)
  FERRY_CASE(Controlled)
  FERRY_CASE(Peeked)
  FERRY_CASE(ClusterList)
  FERRY_CASE(QueueList)
  FERRY_CASE(LimitList)
  FERRY_CASE(GroupList)
  FERRY_CASE(UserList)
  FERRY_CASE(Reconfigured)
  FERRY_CASE(Abandoned)
  FERRY_CASE(BackedUp)
  FERRY_CASE(HostList)
  FERRY_CASE(SettingList)
  FERRY_CASE(ConditionSettled)
  FERRY_CASE(Modified)
  FERRY_CASE(Moved)
  FERRY_CASE(ApplicationList)
  FERRY_CASE(Fed)
  FERRY_CASE(EditList)
  FERRY_CASE(ReservationList)
  FERRY_CASE(SubmittedMany)
  FERRY_CASE(Overview)
  FERRY_CASE(HomeWanted)
  FERRY_NO_OTHER_CASE
FERRY_END

}  // namespace ferry::codec
