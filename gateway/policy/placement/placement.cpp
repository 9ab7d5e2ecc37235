#include "gateway/policy/placement/placement.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "gateway/policy/hosts/misfit.h"
#include "gateway/policy/hosts/spread.h"
#include "gateway/policy/placement/plans.h"
#include "schema/logic/abilities.h"
#include "schema/logic/file_copies.h"
#include "schema/logic/verdict_words.h"

namespace ferry {
namespace {

// The preference that -clusters gives a cluster, or nothing if it leaves the cluster out.
std::optional<std::uint32_t> chosenPreference(const JobClass& jobClass, std::string_view cluster) {
  if (!jobClass.reservation.empty() && reservationCluster(jobClass) != cluster) return std::nullopt;
  if (jobClass.clusters.empty()) return 0;
  std::optional<std::uint32_t> named;
  std::optional<std::uint32_t> rest;
  for (const ClusterChoice& choice : jobClass.clusters) {
    if (choice.cluster == cluster) {
      if (choice.excluded) return std::nullopt;
      named = choice.preference;
    } else if (choice.cluster == "all" || choice.cluster == "others") {
      rest = choice.preference;
    }
  }
  return named ? named : rest;
}

Obstacle byMembership(Route& route, const NameList& list, Membership member, Obstacle ifOutside) {
  if (member.yes()) return Obstacle::None;
  route.list = &list;
  route.unknownGroup = member.group;
  return member.no() ? ifOutside : Obstacle::GroupUnknown;
}

Use useOf(const JobClass& jobClass, const Route& route) {
  return route.local ? Use{Stage::Running, &jobClass}
                     : Use{Stage::Forwarded, &jobClass, route.cluster};
}

// If a back end has never answered, its hosts are not known, so no job counts as too big for it.
bool isTooBig(const Room& room, const JobClass& jobClass) {
  return (room.problem.empty() || !room.hosts.classes.empty()) && !fitsEver(room, jobClass);
}

// How long the job would wait for workers to boot. Nothing if too few are asleep or booting to
// serve both this job and those that already wait.
std::optional<Seconds> timeToWake(const Room& room, const JobClass& jobClass) {
  if (room.exactPool == nullptr) return std::nullopt;
  const Hosts sleepers = room.exactPool->sleepers();
  if (room.waitingTasks + jobClass.tasks > totalsOf(sleepers.classes).slots) return std::nullopt;
  std::optional<Seconds> longest;
  for (const HostRange& range : layOut(sleepers, jobClass, HostCondition::Ever))
    longest = std::max(longest.value_or(Seconds(0)), sleepers.classes[range.kind].bootTime);
  return longest;
}

// Judges a job that has a reservation. Only the cluster that has the reservation knows its state,
// so a job is forwarded there at once. A back end that queues jobs finds the reserved slots by
// itself, so the job need not fit the free ones.
Obstacle byReservation(const PlacementInputs& inputs, const JobClass& jobClass, Route& route) {
  if (!route.local) return route.room.congested ? Obstacle::NoSlots : Obstacle::None;
  const Reservations& reservations = inputs.capacity.local.reservations;
  Room& room = route.room;
  if (std::optional<Verdict> verdict = reservations.whyNot(inputs.rules, jobClass, room.hosts)) {
    route.ownRefusal = std::make_shared<const Verdict>(std::move(*verdict));
    route.refusal = route.ownRefusal.get();
    return route.refusal->obstacle;
  }
  const std::string_view id = reservationId(jobClass);
  room.freeSlots = std::min(room.freeSlots + std::exchange(room.reservedSlots, 0),
                            reservations.find(id)->slots - reservations.usedSlots(id));
  return queuesJobs(*inputs.rules.config) || fitsNow(room, jobClass) ? Obstacle::None
                                                                     : Obstacle::NoSlots;
}

// The checks that every cluster has in common, once the job may use it and could fit there.
Obstacle byRoom(const PlacementInputs& inputs, const JobClass& jobClass, Route& route,
                const Verdict* refusal) {
  route.stopCause = inputs.rules.stopCauseOf(jobClass.queue);
  if (route.stopCause != StopCause::None) return Obstacle::QueueInactive;
  if (!route.room.problem.empty()) return Obstacle::LinkDown;
  route.limit = inputs.limits.check(useOf(jobClass, route), inputs.givenUp);
  if (!route.limit) route.limit = inputs.limits.check({Stage::Dispatched, &jobClass});
  if (route.limit) return Obstacle::Limit;
  if (refusal != nullptr) {
    route.refusal = refusal;
    return refusal->obstacle;
  }
  if (!jobClass.reservation.empty()) return byReservation(inputs, jobClass, route);
  if (fitsNow(route.room, jobClass)) {
    route.keptForOthers = inputs.plans.keepsOut(route, jobClass);
    return route.keptForOthers ? Obstacle::NoSlots : Obstacle::None;
  }
  // A job in a backlog takes the first slots that come free, even those that a plan counts on. So
  // no job may wait at a cluster that has plans.
  route.mayWait = route.room.backlogJobs > 0 && jobClass.tasks <= route.room.backlogTasks &&
                  !inputs.plans.hasAny(route.cluster);
  if (route.mayWait) route.wakesIn = timeToWake(route.room, jobClass);
  return Obstacle::NoSlots;
}

Route localRoute(const PlacementInputs& inputs, const JobClass& jobClass, Backlogged job) {
  const Config& config = *inputs.rules.config;
  const QueueConfig* queue = config.findQueue(jobClass.queue);
  const LocalCapacity& local = inputs.capacity.local;
  return {.cluster = config.cluster,
          .queue = jobClass.queue,
          .local = true,
          .room = queue == nullptr ? local.room(config, {}, job) : local.room(config, *queue, job)};
}

Obstacle judgeLocal(const PlacementInputs& inputs, const QueueConfig& queue,
                    const JobClass& jobClass, Route& route) {
  if (queue.remoteOnly) return Obstacle::RemoteOnly;
  if (!chosenPreference(jobClass, route.cluster)) return Obstacle::NotChosen;
  if (isTooBig(route.room, jobClass)) return Obstacle::TooBig;
  return byRoom(inputs, jobClass, route,
                inputs.refusals.inForce(route.cluster, route.queue, jobClass, {}));
}

Mobility mobilityOf(const QueueConfig& queue, const JobClass& jobClass, const Route& here) {
  const bool namesOtherHosts =
      here.obstacle == Obstacle::TooBig && !jobClass.requirement.hosts.empty() &&
      shortageOf(here.room.hosts, jobClass, HostCondition::Ever) == Shortage::NamedHost;
  if (here.obstacle == Obstacle::RemoteOnly || here.obstacle == Obstacle::NotChosen ||
      namesOtherHosts)
    return Mobility::SentAway;
  return jobClass.copiesFiles || jobClass.inWorkspace || jobClass.portable || queue.portableJobs
             ? Mobility::Portable
             : Mobility::Bound;
}

// Checks that the job would have the files and credentials at that peer to give the same result as
// at its origin.
Obstacle byWhatTravels(const PlacementInputs& inputs, const JobClass& jobClass,
                       const Summary& summary, Route& route) {
  const PeerConfig& peer = *inputs.rules.config->findPeer(route.cluster);
  if (jobClass.inWorkspace && !takesWorkspaceOf(jobClass, summary.abilities))
    route.mobility = Mobility::Bound;
  const bool bound = route.mobility == Mobility::Bound;
  const Credentials& credentials = jobClass.credentials;
  if (!peer.sendsSecrets && !credentials.names.empty() && (bound || !credentials.used.empty()))
    return Obstacle::Credentials;
  if (summary.revision < kFolderRevision) {
    const SafeUnchecked safe = jobClass.safeUnchecked;
    const bool mayGo = peer.sharedFiles
                           ? safe.inSharedFolder
                           : route.mobility == Mobility::SentAway && safe.inPrivateFolder;
    return mayGo ? Obstacle::None : Obstacle::Files;
  }
  if (!needsItsFolders(jobClass, route.mobility) || (peer.sharedFiles && summary.sharedFiles))
    return Obstacle::None;
  route.sight = inputs.capacity.sight.unseen({std::string(route.cluster), std::string(route.queue)},
                                             jobClass);
  return route.sight == FolderVisibility::Untested ? Obstacle::None : Obstacle::Files;
}

Obstacle judgeTarget(const PlacementInputs& inputs, const QueueConfig& queue,
                     const JobClass& jobClass, Route& route) {
  const std::optional<std::uint32_t> chosen = chosenPreference(jobClass, route.cluster);
  if (!chosen) return Obstacle::NotChosen;
  route.preference.first = *chosen;
  const Membership forwarder = inputs.rules.contains(queue.forwardUsers, jobClass.user);
  if (!forwarder.yes())
    return byMembership(route, queue.forwardUsers, forwarder, Obstacle::FwdUsers);
  if (inputs.rules.config->findPeer(route.cluster) == nullptr) return Obstacle::NoPeer;
  const PeerCapacity* peer = inputs.capacity.findPeer(route.cluster);
  if (peer == nullptr || !peer->summary()) return Obstacle::LinkDown;
  const Summary& summary = *peer->summary();
  const std::optional<Room> offered = peer->room(route.queue);
  route.room = offered ? *offered : peer->wholeRoom();
  if (isTooBig(route.room, jobClass)) return Obstacle::TooBig;
  if (std::ranges::any_of(jobClass.requirement.hosts, &HostChoice::preference)) {
    for (const HostRange& hosts : layOut(route.room.hosts, jobClass, HostCondition::Ever))
      route.preference.first = std::max(route.preference.first, hosts.preference);
  }
  if (inputs.rules.drainedPeers.contains(route.cluster)) {
    route.stopCause = StopCause::PeerDrained;
    return Obstacle::QueueInactive;
  }
  if (!peer->usable) route.room.problem = {};
  if (!peer->usable) return Obstacle::LinkDown;
  if (!offered) return Obstacle::NotReceiving;
  if (const Obstacle kept = byWhatTravels(inputs, jobClass, summary, route); kept != Obstacle::None)
    return kept;
  if (!jobClass.folders->datasets.empty() && !summary.sharedFiles &&
      !inputs.capacity.sight.wereSeen(route.cluster, jobClass.user))
    route.dataDelay = peer->cache.delayStep(jobClass);
  return byRoom(inputs, jobClass, route,
                inputs.refusals.inForce(route.cluster, route.queue, jobClass,
                                        {summary.capacityGeneration, summary.rulesVersion}));
}

// A job group's limit holds in all clusters together, so it closes each route that has room or
// lacks only that.
void applyJobGroupLimits(const PlacementInputs& inputs, const JobClass& jobClass,
                         std::span<Route> routes) {
  if (inputs.isPlaced) return;
  const std::optional<LimitBlock> block = inputs.limits.check({Stage::Placed, &jobClass});
  if (!block) return;
  for (Route& route : routes) {
    if (route.obstacle != Obstacle::None && route.obstacle != Obstacle::NoSlots) continue;
    route.obstacle = Obstacle::Limit;
    route.limit = block;
    route.refusal = nullptr;
    route.mayWait = route.keptForOthers = false;
    route.wakesIn.reset();
  }
}

template <class Allows>
bool hasRoomWhere(const PlacementInputs& inputs, const QueueConfig& queue, Allows allows) {
  if (inputs.rules.startsNothing(queue.name)) return false;
  const auto isOpen = [](const Room& room) { return room.freeSlots > 0 || room.backlogJobs > 0; };
  const auto isOpenHere = [&](Backlogged job) {
    return isOpen(inputs.capacity.local.room(*inputs.rules.config, queue, job));
  };
  if (!queue.remoteOnly &&
      (isOpenHere(Backlogged::OwnJob) || isOpenHere(Backlogged::ReceivedJob)) &&
      allows(Stage::Running, ""))
    return true;
  return std::ranges::any_of(queue.targets, [&](const Target& target) {
    const PeerCapacity* peer = inputs.capacity.findPeer(target.cluster);
    const std::optional<Room> room =
        peer != nullptr && peer->usable ? peer->room(target.queue) : std::nullopt;
    return room && isOpen(*room) && !inputs.rules.drainedPeers.contains(target.cluster) &&
           allows(Stage::Forwarded, target.cluster);
  });
}

bool namesNoHost(std::span<const Route> routes, const JobClass& jobClass) {
  return std::ranges::all_of(routes, [&](const Route& route) {
    return shortageOf(route.room.hosts, jobClass, HostCondition::Ever) == Shortage::NamedHost;
  });
}

}  // namespace

std::vector<Route> routesFor(const PlacementInputs& inputs, const JobClass& jobClass) {
  std::vector<Route> routes{localRoute(inputs, jobClass, Backlogged::OwnJob)};
  Route& here = routes.front();
  const QueueConfig* queue = inputs.rules.config->findQueue(jobClass.queue);
  here.obstacle = queue == nullptr
                      ? Obstacle::NoQueue
                      : byMembership(here, queue->users, inputs.rules.mayUse(*queue, jobClass.user),
                                     Obstacle::AccountRefused);
  if (queue == nullptr || here.obstacle != Obstacle::None) return routes;
  here.obstacle = judgeLocal(inputs, *queue, jobClass, here);
  const Mobility mobility = mobilityOf(*queue, jobClass, here);
  for (const Target& target : queue->targets) {
    Route route{.cluster = target.cluster,
                .queue = target.queue,
                .preference = {0, target.preference},
                .mobility = mobility};
    route.obstacle = judgeTarget(inputs, *queue, jobClass, route);
    routes.push_back(route);
  }
  applyJobGroupLimits(inputs, jobClass, routes);
  return routes;
}

Route routeHere(const PlacementInputs& inputs, const JobClass& jobClass, Backlogged job) {
  Route route = localRoute(inputs, jobClass, job);
  route.obstacle =
      isTooBig(route.room, jobClass) ? Obstacle::TooBig : byRoom(inputs, jobClass, route, nullptr);
  return route;
}

std::optional<Route> routeIfTooBigHere(const PlacementInputs& inputs, const JobClass& jobClass) {
  Route route = localRoute(inputs, jobClass, Backlogged::OwnJob);
  route.obstacle = Obstacle::TooBig;
  return isTooBig(route.room, jobClass) ? std::optional(std::move(route)) : std::nullopt;
}

JobClass grown(const PlacementInputs& inputs, JobClass jobClass, const Route& route) {
  if (jobClass.maxTasks <= jobClass.tasks || route.obstacle != Obstacle::None) return jobClass;
  const Span span = jobClass.requirement.span;
  const std::uint32_t step = span.kind == SpanKind::Block
                                 ? std::max(span.tasks, 1U)
                                 : std::max<std::uint32_t>(jobClass.requirement.slotsPerTask, 1);
  const std::uint32_t least = jobClass.tasks;
  const std::uint32_t steps = highest((jobClass.maxTasks - least) / step, [&](std::uint32_t more) {
    jobClass.tasks = least + more * step;
    return fitsNow(route.room, jobClass) && !inputs.limits.check(useOf(jobClass, route)) &&
           (!jobClass.reservation.empty() || !inputs.plans.keepsOut(route, jobClass));
  });
  jobClass.tasks = least + steps * step;
  return jobClass;
}

const Route* choose(std::span<const Route> routes) {
  const auto rank = [](const Route& route) {
    const bool startsNow = route.obstacle == Obstacle::None;
    return std::tuple(startsNow, route.wakesIn.has_value(), route.local, route.preference.first,
                      -int{route.dataDelay}, route.preference.second,
                      -route.wakesIn.value_or(Seconds(0)),
                      startsNow ? route.room.freeSlots : route.room.backlogJobs);
  };
  const Route* best = nullptr;
  for (const Route& route : routes) {
    const bool open = route.obstacle == Obstacle::None || route.mayWait;
    if (open && (best == nullptr || rank(route) > rank(*best))) best = &route;
  }
  return best;
}

void closeLimited(const PlacementInputs& inputs, const JobClass& jobClass,
                  std::span<Route> routes) {
  for (Route& route : routes) {
    if (route.local || route.obstacle != Obstacle::None) continue;
    route.refusal = inputs.refusals.likelyLimit(
        {std::string(route.cluster), std::string(route.queue), jobClass},
        {.capacityGeneration =
             inputs.capacity.findPeer(route.cluster)->summary()->capacityGeneration});
    if (route.refusal != nullptr) route.obstacle = Obstacle::Limit;
  }
}

bool hasRoom(const PlacementInputs& inputs, const QueueConfig& queue) {
  return hasRoomWhere(inputs, queue, [](Stage, std::string_view) { return true; });
}

bool hasRoomWithinLimits(const PlacementInputs& inputs, const QueueConfig& queue) {
  const auto allows = [&](Stage stage, std::string_view cluster) {
    return !inputs.limits.isExhausted(stage, queue.name, cluster);
  };
  return allows(Stage::Dispatched, "") && hasRoomWhere(inputs, queue, allows);
}

std::optional<Failure> whyHopeless(std::span<const Route> routes, const JobClass& jobClass) {
  std::optional<std::uint64_t> mostSlots;
  std::string causes;
  bool keptHome = false;
  for (const Route& route : routes) {
    if (route.obstacle == Obstacle::TooBig && route.refusal == nullptr) {
      mostSlots = std::max(mostSlots.value_or(0), route.room.slots);
      const VerdictWords why = wordsOf(whyNever(route.room, jobClass));
      causes += fmt::format(". In cluster <{}>: {}{}", route.cluster, why.reason,
                            why.detail.empty() ? "" : " (" + why.detail + ")");
    } else if (route.obstacle == Obstacle::FwdUsers) {
      keptHome = true;
    } else if (route.obstacle != Obstacle::RemoteOnly && route.obstacle != Obstacle::NotChosen) {
      return std::nullopt;
    }
  }
  const std::string_view others = keptHome ? " (FWD_USERS keeps it from the others)" : "";
  const auto refused = [](FailureCause cause, std::string message) {
    return Failure{.kind = FailureKind::Refused, .message = std::move(message), .cause = cause};
  };
  if (mostSlots && *mostSlots >= jobClass.tasks) {
    return refused(
        FailureCause::NoHostFits,
        fmt::format(
            "{}No cluster that the job may use can run it{}{}",
            namesNoHost(routes, jobClass) ? "Bad host name, host group name or cluster name. " : "",
            others, causes));
  }
  if (mostSlots) {
    return refused(FailureCause::NoHostFits,
                   fmt::format("Too many processors requested. The job needs {} slots, and no "
                               "cluster that it may use has more than {}{}",
                               jobClass.tasks, *mostSlots, others));
  }
  const bool remoteOnly = routes.front().obstacle == Obstacle::RemoteOnly;
  const std::string_view notHere =
      remoteOnly ? "the queue has HOSTS=none" : "-clusters leaves this cluster out";
  if (keptHome) {
    return refused(FailureCause::Other, fmt::format("{}: User <{}> is not in FWD_USERS, and {}",
                                                    jobClass.queue, jobClass.user, notHere));
  }
  return refused(
      FailureCause::Other,
      fmt::format("{}: No cluster is left to run the job: {}, and no SNDJOBS_TO target {}",
                  jobClass.queue, notHere, routes.size() == 1 ? "is set" : "is among -clusters"));
}

}  // namespace ferry
