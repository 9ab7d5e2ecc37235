#include "gateway/core/requests/descriptions.h"

#include <algorithm>

#include "gateway/core/requests/user_descriptions.h"
#include "gateway/core/scheduling/reservation_manager.h"
#include "schema/bounds.h"
#include "schema/logic/abilities.h"

namespace ferry {
namespace {

ClusterStatus clusterStatus(const SchedulingTables& tables, const std::string& name,
                            const HostTotals& hosts) {
  const JobCounts::JobExchange traffic = valueAt(tables.jobCounts.clusters, name);
  ClusterStatus status{.name = name,
                       .slots = hosts.slots,
                       .freeSlots = hosts.freeSlots,
                       .jobsWaiting = traffic.waiting,
                       .jobsRunning = traffic.running,
                       .jobsReceived = traffic.received,
                       .jobsUncollected = traffic.uncollected};
  status.hosts = static_cast<std::uint32_t>(hosts.hosts);
  return status;
}

ClusterProblem backendProblem(const std::string& words) {
  if (words.empty()) return {};
  return {ClusterFault::BackendDown, "its scheduler does not answer: " + words};
}

ClusterProblem backendProblem(const BackendCapacity& own) {
  if (own.tooLarge) return {ClusterFault::BackendTooLarge, own.problem};
  return backendProblem(own.problem);
}

ClusterProblem problemOf(const Channel& channel, const Summary& summary) {
  if (!channel.up()) return channel.problem();
  if (!channel.settled())
    return {ClusterFault::Reconciling, "the gateways are reconciling their jobs"};
  return backendProblem(summary.problem);
}

// Whether either side has stopped new jobs from going between this cluster and the peer.
bool isDrained(const Context& context, const SchedulingTables& tables, const std::string& peer) {
  const PeerCapacity* capacity = tables.capacity.findPeer(peer);
  return context.rules().drains(peer) ||
         (capacity != nullptr && capacity->summary() && capacity->summary()->drained);
}

// A drained cluster's hosts take no job from here, so they are shown as closed.
void closeHosts(std::vector<HostClass>& hosts) {
  for (HostClass& alike : hosts) {
    if (alike.state == HostState::Open) alike.state = HostState::Closed;
    alike.freeSlots = 0;
  }
}

void noteAbilities(std::span<const std::string> abilities, ClusterStatus& status) {
  status.takesWorkspaces = takesWorkspaceOf({}, abilities);
  status.runtimes = runtimesAmong(abilities);
}

ClusterStatus peerStatus(const Context& context, const SchedulingTables& tables,
                         const std::string& name, const Channel& channel) {
  const PeerCapacity* capacity = tables.capacity.findPeer(name);
  const Summary summary = capacity == nullptr ? Summary{} : capacity->summary().value_or(Summary{});
  const PeerConfig* peer = context.config().findPeer(name);
  ClusterStatus status = clusterStatus(
      tables, name, capacity != nullptr && capacity->summary() ? capacity->totals() : HostTotals{});
  status.up = channel.settled();
  status.since = channel.since();
  const ClusterProblem problem =
      peer == nullptr ? ClusterProblem{ClusterFault::NoPeerSection, "it has no Peer section"}
                      : problemOf(channel, summary);
  status.fault = problem.fault;
  status.problem = problem.words;
  status.address = peer == nullptr ? "" : peer->address;
  status.host = summary.host;
  status.admin = summary.admin;
  status.outboxDepth = channel.outboxDepth();
  status.drained = context.rules().drainedPeers.contains(name);
  status.drainedThere = summary.drained;
  if (isDrained(context, tables, name)) status.freeSlots = 0;
  status.release = channel.release();
  status.recentDrops = channel.drops().recent(context.now().steady);
  if (status.recentDrops > 0) status.dropCause = channel.drops().cause();
  status.clockAheadMillis = channel.clockAhead().count();
  status.folders = tables.capacity.sight.sharingWith(name);
  status.folders.comparable = summary.revision >= kFolderRevision;
  noteAbilities(summary.abilities, status);
  status.folders.stated = peer != nullptr && peer->sharedFiles && summary.sharedFiles;
  return status;
}

void addFlows(const Context& context, const SchedulingTables& tables, const QueueConfig& queue,
              std::vector<Flow>& flows) {
  const auto usable = [&](const std::string& cluster) {
    const PeerCapacity* peer = tables.capacity.findPeer(cluster);
    return peer != nullptr && peer->usable;
  };
  for (const Target& target : queue.targets) {
    FlowStatus status = FlowStatus::Disconnected;
    if (usable(target.cluster)) {
      status = tables.capacity.findPeer(target.cluster)->room(target.queue) ? FlowStatus::Ok
                                                                            : FlowStatus::Rejected;
    }
    flows.push_back({queue.name, true, target.queue, target.cluster, status,
                     isDrained(context, tables, target.cluster)});
  }
  std::set<std::string> senders(queue.receiveFrom.included.begin(),
                                queue.receiveFrom.included.end());
  for (const auto& [name, peer] : context.config().peers) senders.insert(name);
  for (const std::string& sender : senders) {
    if (!listed(queue.receiveFrom, sender)) continue;
    flows.push_back({queue.name, false, "", sender,
                     usable(sender) ? FlowStatus::Ok : FlowStatus::Disconnected,
                     isDrained(context, tables, sender)});
  }
}

HostList describeHosts(const Context& context, const SchedulingTables& tables, bool withLoads) {
  const LocalCapacity& local = tables.capacity.local;
  const std::span<const HostClass> own = local.allHosts(context.config()).classes;
  HostList list{
      {{context.cluster(), backendProblem(local.backend()).words, {own.begin(), own.end()}}}};
  list.hostGroups = context.config().hostGroups;
  list.clusters.front().gpus = local.gpus().statuses();
  if (context.rules().drained) closeHosts(list.clusters.front().hosts);
  if (withLoads) list.clusters.front().loads = local.hostLoads;
  for (const auto& [name, config] : context.config().peers) {
    const PeerCapacity* peer = tables.capacity.findPeer(name);
    ClusterHosts& cluster = list.clusters.emplace_back(ClusterHosts{name, "its link is down"});
    if (peer == nullptr || !peer->summary()) continue;
    cluster.hosts.assign(peer->hosts().begin(), peer->hosts().end());
    if (peer->usable) cluster.problem = backendProblem(peer->summary()->problem).words;
    if (cluster.problem.empty() && peer->lacksHosts())
      cluster.problem = "the list of its hosts is on its way";
    if (isDrained(context, tables, name)) closeHosts(cluster.hosts);
  }
  return list;
}

// The lowest cap with that keyword among the limits that `covers` picks, or -1.
template <class Covers>
std::int64_t capOf(const Config& config, std::string_view keyword, Covers covers) {
  std::uint64_t lowest = kUnlimited;
  for (const LimitConfig& limit : config.limits) {
    if (limit.keyword == keyword && covers(limit)) lowest = std::min(lowest, limit.max);
  }
  return lowest > std::numeric_limits<std::int64_t>::max() ? -1 : static_cast<std::int64_t>(lowest);
}

std::string backlogText(std::optional<std::uint64_t> cap) {
  if (!cap) return "";
  return *cap == kUnlimited ? "infinit" : std::to_string(*cap);
}

std::vector<std::string> hostListsOf(const SchedulingTables& tables, const QueueConfig& queue) {
  std::vector<std::string> lists;
  if (queue.remoteOnly) return lists;
  for (const HostClass& alike : tables.capacity.local.pool(queue.backendQueue).described().classes)
    lists.push_back(alike.names);
  return lists;
}

QueueList describeQueues(const Context& context, const SchedulingTables& tables,
                         const Describe& request) {
  const Config& config = context.config();
  const std::vector<std::string> open = request.user.empty()
                                            ? std::vector<std::string>()
                                            : queuesOpenTo(context.rules(), request.user);
  QueueList list;
  for (const QueueConfig& queue : config.queues) {
    if (!request.user.empty() && std::ranges::count(open, queue.name) == 0) continue;
    if (!request.names.empty() && std::ranges::count(request.names, queue.name) == 0) continue;
    const auto ofQueue = [&](const LimitConfig& limit) {
      return listed(limit.queues.names, queue.name);
    };
    list.queues.push_back(
        {.name = queue.name,
         .description = queue.description,
         .priority = queue.priority,
         .isDefault =
             std::ranges::find(config.defaultQueues, queue.name) != config.defaultQueues.end(),
         .maxSlots = capOf(config, "QJOB_LIMIT", ofQueue),
         .maxSlotsPerUser = capOf(config, "UJOB_LIMIT", ofQueue),
         .tally = valueAt(tables.jobCounts.queues, queue.name),
         .users = queue.users.text,
         .hosts = queue.hostsText,
         .sendJobsTo = queue.targetsText,
         .receiveJobsFrom = queue.receiveFrom.text,
         .forwardUsers = queue.forwardUsers.text,
         .jobBacklog = backlogText(queue.jobBacklog),
         .taskBacklog = backlogText(queue.taskBacklog),
         .settings = queue.resources.settings,
         .closed = context.rules().closedQueues.contains(queue.name),
         .inactive = context.rules().startsNothing(queue.name),
         .outsideWindow = context.rules().stopCauseOf(queue.name) == StopCause::Window,
         .defaults = queue.resources.defaults,
         .ceilings = queue.resources.ceilings,
         .processDefaults = queue.resources.processDefaults,
         .processCeilings = queue.resources.processCeilings,
         .allowsExclusive = queue.allowsExclusive,
         .rerunnable = queue.rerunnable,
         .interactive = queue.interactive});
    if (request.withHostLists) list.queues.back().hostLists = hostListsOf(tables, queue);
    if (!request.withoutShares)
      list.queues.back().shares = tables.shares.rows(queue, context.now().wall);
  }
  std::ranges::stable_sort(list.queues, std::greater(), &QueueStatus::priority);
  return list;
}

ApplicationList describeApplications(const Context& context, const SchedulingTables& tables) {
  ApplicationList list;
  for (const auto& [name, rules] : context.config().resources.applications) {
    list.applications.push_back({name, rules.description,
                                 valueAt(tables.jobCounts.applications, name), rules.settings,
                                 rules.ceilings, rules.processCeilings});
  }
  return list;
}

EditList describeEdits(const LiveEdits& edits) {
  EditList list{edits.all()};
  for (ConfigEdit& edit : list.edits) {
    edit.request.token = {};
    for (KeyEdit& change : edit.keys) change.basis.clear();
  }
  return list;
}

}  // namespace

ClusterList describeClusters(const Context& context, const SchedulingTables& tables,
                             const MessageRouter& router) {
  ClusterStatus own =
      clusterStatus(tables, context.cluster(),
                    totalsOf(tables.capacity.local.allHosts(context.config()).classes));
  own.up = true;
  noteAbilities(tables.capacity.local.backend().abilities, own);
  own.freeSlots -= std::min(own.freeSlots, tables.capacity.local.reservedSlots(context.config()));
  const std::string& disk = context.rules().diskProblem;
  const ClusterProblem problem = disk.empty() ? backendProblem(tables.capacity.local.backend())
                                              : ClusterProblem{ClusterFault::DiskLow, disk};
  own.fault = problem.fault;
  own.problem = problem.words;
  own.address = context.config().listen;
  own.drained = context.rules().drained;
  if (own.drained) own.freeSlots = 0;
  own.release = context.release();
  own.host = context.host();
  own.admin = context.rules().gatewayUser.name;
  ClusterList list{.clusters = {own}};
  for (const auto& [name, channel] : router.channels()) {
    ClusterStatus status = peerStatus(context, tables, name, channel);
    const bool hasJobs = status.jobsWaiting + status.jobsRunning + status.jobsReceived > 0;
    if (hasJobs || context.config().findPeer(name) != nullptr)
      list.clusters.push_back(std::move(status));
  }
  for (const QueueConfig& queue : context.config().queues)
    addFlows(context, tables, queue, list.flows);
  list.received = tables.jobCounts.received;
  return list;
}

DatasetPlaces locateDataset(const Context& context, const SchedulingTables& tables,
                            const MessageRouter& router, const std::string& caller,
                            const LocateDataset& request) {
  DatasetPlaces places;
  for (const auto& [name, channel] : router.channels()) {
    if (context.config().findPeer(name) == nullptr) continue;
    DatasetPlace& place =
        places.peers.emplace_back(DatasetPlace{peerStatus(context, tables, name, channel)});
    place.seesFolders =
        place.cluster.folders.stated || tables.capacity.sight.wereSeen(name, caller);
    const PeerCapacity* peer = tables.capacity.findPeer(name);
    if (peer == nullptr) continue;
    place.bytesPerSecond = peer->cache.bytesPerSecond();
    if (const CachedDataset* held = peer->cache.find(caller, request.id)) {
      place.bytes = held->bytes;
      place.used = held->used;
    }
  }
  return places;
}

ReplyBody describe(const Context& context, const SchedulingTables& tables, const LiveEdits& edits,
                   const MessageRouter& router, const std::string& caller,
                   const Describe& request) {
  if (request.names.size() > bounds::kListEntries)
    return Failure{FailureKind::Refused, "The request has too many names"};
  switch (request.topic) {
    case Topic::Clusters:
      return describeClusters(context, tables, router);
    case Topic::Queues:
      return describeQueues(context, tables, request);
    case Topic::Limits:
      return LimitList{tables.limits.rows()};
    case Topic::Groups:
      return describeGroups(context.rules());
    case Topic::Users:
      return describeUsers(context.rules(), tables.jobCounts, caller, request.names);
    case Topic::Hosts:
      return describeHosts(context, tables, request.withLoads);
    case Topic::Settings:
      return SettingList{context.config().resources.settings};
    case Topic::Applications:
      return describeApplications(context, tables);
    case Topic::Parameters:
      return SettingList{context.config().parameters};
    case Topic::Edits:
      return describeEdits(edits);
    case Topic::Reservations:
      return listReservations(tables.capacity.local.reservations);
    default:
      return Failure{FailureKind::Refused, "Request is not understood"};
  }
}

}  // namespace ferry
