#include "gateway/policy/placement/placement.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "gateway/policy/hosts/misfit.h"
#include "gateway/policy/hosts/spread.h"
#include "gateway/policy/placement/plans.h"
#include "schema/logic/file_copies.h"

namespace ferry {
namespace {

constexpr std::string_view kNoFit = "No cluster that the job may use can run it";
constexpr std::string_view kTooWide = "Too many processors requested";

// The preference that -clusters gives a cluster, or nothing if it leaves the cluster out.
std::optional<std::uint32_t> chosenPreference(const Terms& terms, std::string_view cluster) {
  if (!terms.reservation.empty() && reservationCluster(terms) != cluster) return std::nullopt;
  if (terms.clusters.empty()) return 0;
  std::optional<std::uint32_t> named;
  std::optional<std::uint32_t> rest;
  for (const ClusterChoice& choice : terms.clusters) {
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

Use useOf(const Terms& terms, const Route& route) {
  return route.local ? Use{Stage::Running, &terms} : Use{Stage::Forwarded, &terms, route.cluster};
}

// A back end that has never answered has unknown hosts, not none.
bool isTooBig(const Room& room, const Terms& terms) {
  return (room.problem.empty() || !room.hosts.classes.empty()) && !fitsEver(room, terms);
}

// How long the job would wait for workers to boot, if there are enough that no other job will take.
std::optional<Seconds> timeToWake(const Room& room, const Terms& terms) {
  std::vector<HostClass> sleepers;
  std::ranges::copy_if(
      room.hosts.classes, std::back_inserter(sleepers), [](const HostClass& alike) {
        return alike.state == HostState::Asleep || alike.state == HostState::Booting;
      });
  if (room.waitingTasks + terms.tasks > roomOf({sleepers}).slots) return std::nullopt;
  std::ranges::stable_sort(sleepers, {}, &HostClass::bootTime);
  std::optional<Seconds> longest;
  for (const Stretch& stretch :
       layOut({sleepers, room.hosts.cluster, room.hosts.habits}, terms, Moment::Ever))
    longest = std::max(longest.value_or(Seconds(0)), sleepers[stretch.kind].bootTime);
  return longest;
}

// Only the cluster that has the reservation knows it, so the job goes there at once. A back end
// finds the reserved slots by itself.
Obstacle byReservation(const Situation& situation, const Terms& terms, Route& route) {
  if (!route.local) return route.room.congested ? Obstacle::NoSlots : Obstacle::None;
  const Reservations& reservations = situation.capacity.local.reservations;
  Room& room = route.room;
  if (std::optional<Verdict> verdict = reservations.whyNot(situation.rules, terms, room.hosts)) {
    route.ownWords = std::make_shared<const Verdict>(std::move(*verdict));
    route.refusal = route.ownWords.get();
    return route.refusal->obstacle;
  }
  const std::string_view id = reservationId(terms);
  room.freeSlots = std::min(room.freeSlots + std::exchange(room.reservedSlots, 0),
                            reservations.find(id)->slots - reservations.usedSlots(id));
  return queuesJobs(*situation.rules.config) || fitsNow(room, terms) ? Obstacle::None
                                                                     : Obstacle::NoSlots;
}

// The checks that every cluster has in common, once the job may use it and could fit there.
Obstacle byRoom(const Situation& situation, const Terms& terms, Route& route,
                const Verdict* refusal) {
  route.stoppage = situation.rules.stoppageOf(terms.queue);
  if (route.stoppage != Stoppage::None) return Obstacle::QueueInactive;
  if (!route.room.problem.empty()) return Obstacle::LinkDown;
  route.limit = situation.limits.check(useOf(terms, route));
  if (!route.limit) route.limit = situation.limits.check({Stage::Dispatched, &terms});
  if (route.limit) return Obstacle::Limit;
  if (refusal != nullptr) {
    route.refusal = refusal;
    return refusal->obstacle;
  }
  if (!terms.reservation.empty()) return byReservation(situation, terms, route);
  if (fitsNow(route.room, terms)) {
    route.keptForOthers = situation.plans.keepsOut(route, terms);
    return route.keptForOthers ? Obstacle::NoSlots : Obstacle::None;
  }
  // From a backlog it would take the first slots that come free, planned or not.
  route.mayWait = route.room.backlogJobs > 0 && terms.tasks <= route.room.backlogTasks &&
                  !situation.plans.hasAny(route.cluster);
  if (route.mayWait) route.wakesIn = timeToWake(route.room, terms);
  return Obstacle::NoSlots;
}

Route localRoute(const Situation& situation, const Terms& terms, Backlogged job) {
  const Config& config = *situation.rules.config;
  const QueueConfig* queue = config.findQueue(terms.queue);
  const LocalCapacity& local = situation.capacity.local;
  return {.cluster = config.cluster,
          .queue = terms.queue,
          .local = true,
          .room = queue == nullptr ? local.room(config, {}, job) : local.room(config, *queue, job)};
}

Obstacle judgeLocal(const Situation& situation, const QueueConfig& queue, const Terms& terms,
                    Route& route) {
  if (queue.remoteOnly) return Obstacle::RemoteOnly;
  if (!chosenPreference(terms, route.cluster)) return Obstacle::NotChosen;
  if (isTooBig(route.room, terms)) return Obstacle::TooBig;
  return byRoom(situation, terms, route,
                situation.refusals.standing(route.cluster, route.queue, terms, {}));
}

Mobility mobilityOf(const QueueConfig& queue, const Terms& terms, const Route& here) {
  const bool namesOtherHosts = here.obstacle == Obstacle::TooBig &&
                               !terms.requirement.hosts.empty() &&
                               lackOf(here.room.hosts, terms, Moment::Ever) == Lack::NamedHost;
  if (here.obstacle == Obstacle::RemoteOnly || here.obstacle == Obstacle::NotChosen ||
      namesOtherHosts)
    return Mobility::SentAway;
  return terms.copiesFiles || queue.portableJobs ? Mobility::Portable : Mobility::Bound;
}

// Whether the job would give the same answer at that peer as at home.
Obstacle byWhatTravels(const Situation& situation, const Terms& terms, const Summary& summary,
                       Route& route) {
  const PeerConfig& peer = *situation.rules.config->findPeer(route.cluster);
  const bool bound = route.mobility == Mobility::Bound;
  const Credentials& credentials = terms.credentials;
  if (!peer.sendsSecrets && !credentials.names.empty() && (bound || !credentials.used.empty()))
    return Obstacle::Credentials;
  if (summary.revision < kFolderRevision) {
    const SafeUnchecked safe = terms.safeUnchecked;
    const bool mayGo = peer.sharedFiles
                           ? safe.inSharedFolder
                           : route.mobility == Mobility::SentAway && safe.inPrivateFolder;
    return mayGo ? Obstacle::None : Obstacle::Files;
  }
  if (!needsItsFolders(terms, route.mobility) || (peer.sharedFiles && summary.sharedFiles))
    return Obstacle::None;
  route.sight = situation.capacity.sight.unseen(
      {std::string(route.cluster), std::string(route.queue)}, terms);
  return route.sight == Sight::Untested ? Obstacle::None : Obstacle::Files;
}

Obstacle judgeTarget(const Situation& situation, const QueueConfig& queue, const Terms& terms,
                     Route& route) {
  const std::optional<std::uint32_t> chosen = chosenPreference(terms, route.cluster);
  if (!chosen) return Obstacle::NotChosen;
  route.preference.first = *chosen;
  const Membership forwarder = situation.rules.contains(queue.forwardUsers, terms.user);
  if (!forwarder.yes())
    return byMembership(route, queue.forwardUsers, forwarder, Obstacle::FwdUsers);
  if (situation.rules.config->findPeer(route.cluster) == nullptr) return Obstacle::NoPeer;
  const PeerCapacity* peer = situation.capacity.findPeer(route.cluster);
  if (peer == nullptr || !peer->summary()) return Obstacle::LinkDown;
  const Summary& summary = *peer->summary();
  const std::optional<Room> offered = peer->room(route.queue);
  route.room = offered ? *offered : peer->wholeRoom();
  if (isTooBig(route.room, terms)) return Obstacle::TooBig;
  if (std::ranges::any_of(terms.requirement.hosts, &HostChoice::preference)) {
    for (const Stretch& hosts : layOut(route.room.hosts, terms, Moment::Ever))
      route.preference.first = std::max(route.preference.first, hosts.preference);
  }
  if (situation.rules.drainedPeers.contains(route.cluster)) {
    route.stoppage = Stoppage::PeerDrained;
    return Obstacle::QueueInactive;
  }
  if (!peer->usable) route.room.problem = {};
  if (!peer->usable) return Obstacle::LinkDown;
  if (!offered) return Obstacle::NotReceiving;
  if (const Obstacle kept = byWhatTravels(situation, terms, summary, route); kept != Obstacle::None)
    return kept;
  return byRoom(situation, terms, route,
                situation.refusals.standing(route.cluster, route.queue, terms,
                                            {summary.chances, summary.rulesVersion}));
}

template <class Allows>
bool hasRoomWhere(const Situation& situation, const QueueConfig& queue, Allows allows) {
  if (situation.rules.startsNothing(queue.name)) return false;
  const auto isOpen = [](const Room& room) { return room.freeSlots > 0 || room.backlogJobs > 0; };
  const auto isOpenHere = [&](Backlogged job) {
    return isOpen(situation.capacity.local.room(*situation.rules.config, queue, job));
  };
  if (!queue.remoteOnly && (isOpenHere(Backlogged::OwnJob) || isOpenHere(Backlogged::HeldJob)) &&
      allows(Stage::Running, ""))
    return true;
  return std::ranges::any_of(queue.targets, [&](const Target& target) {
    const PeerCapacity* peer = situation.capacity.findPeer(target.cluster);
    const std::optional<Room> room =
        peer != nullptr && peer->usable ? peer->room(target.queue) : std::nullopt;
    return room && isOpen(*room) && !situation.rules.drainedPeers.contains(target.cluster) &&
           allows(Stage::Forwarded, target.cluster);
  });
}

bool namesNoHost(std::span<const Route> routes, const Terms& terms) {
  return std::ranges::all_of(routes, [&](const Route& route) {
    return lackOf(route.room.hosts, terms, Moment::Ever) == Lack::NamedHost;
  });
}

}  // namespace

std::vector<Route> routesFor(const Situation& situation, const Terms& terms) {
  std::vector<Route> routes{localRoute(situation, terms, Backlogged::OwnJob)};
  Route& here = routes.front();
  const QueueConfig* queue = situation.rules.config->findQueue(terms.queue);
  here.obstacle = queue == nullptr
                      ? Obstacle::NoQueue
                      : byMembership(here, queue->users, situation.rules.mayUse(*queue, terms.user),
                                     Obstacle::AccountRefused);
  if (queue == nullptr || here.obstacle != Obstacle::None) return routes;
  here.obstacle = judgeLocal(situation, *queue, terms, here);
  const Mobility mobility = mobilityOf(*queue, terms, here);
  for (const Target& target : queue->targets) {
    Route route{.cluster = target.cluster,
                .queue = target.queue,
                .preference = {0, target.preference},
                .mobility = mobility};
    route.obstacle = judgeTarget(situation, *queue, terms, route);
    routes.push_back(route);
  }
  return routes;
}

Route routeHere(const Situation& situation, const Terms& terms, Backlogged job) {
  Route route = localRoute(situation, terms, job);
  route.obstacle =
      isTooBig(route.room, terms) ? Obstacle::TooBig : byRoom(situation, terms, route, nullptr);
  return route;
}

Terms grown(const Situation& situation, Terms terms, const Route& route) {
  if (terms.maxTasks <= terms.tasks || route.obstacle != Obstacle::None) return terms;
  const Span span = terms.requirement.span;
  const std::uint32_t step = span.kind == SpanKind::Block ? std::max(span.tasks, 1U) : 1;
  const std::uint32_t least = terms.tasks;
  const std::uint32_t steps = highest((terms.maxTasks - least) / step, [&](std::uint32_t more) {
    terms.tasks = least + more * step;
    return fitsNow(route.room, terms) && !situation.limits.check(useOf(terms, route)) &&
           (!terms.reservation.empty() || !situation.plans.keepsOut(route, terms));
  });
  terms.tasks = least + steps * step;
  return terms;
}

const Route* choose(std::span<const Route> routes) {
  const auto rank = [](const Route& route) {
    const bool startsNow = route.obstacle == Obstacle::None;
    return std::tuple(startsNow, route.wakesIn.has_value(), route.local, route.preference,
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

void closeLimited(const Situation& situation, const Terms& terms, std::span<Route> routes) {
  for (Route& route : routes) {
    if (route.local || route.obstacle != Obstacle::None) continue;
    route.refusal = situation.refusals.likelyLimit(
        {std::string(route.cluster), std::string(route.queue), terms},
        {.chances = situation.capacity.findPeer(route.cluster)->summary()->chances});
    if (route.refusal != nullptr) route.obstacle = Obstacle::Limit;
  }
}

bool hasRoom(const Situation& situation, const QueueConfig& queue) {
  return hasRoomWhere(situation, queue, [](Stage, std::string_view) { return true; });
}

bool hasRoomWithinLimits(const Situation& situation, const QueueConfig& queue,
                         std::string_view user) {
  const auto allows = [&](Stage stage, std::string_view cluster) {
    return !situation.limits.isSpent(stage, queue.name, user, cluster);
  };
  return allows(Stage::Dispatched, "") && hasRoomWhere(situation, queue, allows);
}

std::string whyHopeless(std::span<const Route> routes, const Terms& terms) {
  std::optional<std::uint64_t> mostSlots;
  std::string causes;
  bool keptHome = false;
  for (const Route& route : routes) {
    if (route.obstacle == Obstacle::TooBig && route.refusal == nullptr) {
      mostSlots = std::max(mostSlots.value_or(0), route.room.slots);
      const Verdict why = whyNever(route.room, terms);
      causes += fmt::format(". In cluster <{}>: {}{}", route.cluster, why.reason,
                            why.detail.empty() ? "" : " (" + why.detail + ")");
    } else if (route.obstacle == Obstacle::FwdUsers) {
      keptHome = true;
    } else if (route.obstacle != Obstacle::RemoteOnly && route.obstacle != Obstacle::NotChosen) {
      return "";
    }
  }
  const std::string_view others = keptHome ? " (FWD_USERS keeps it from the others)" : "";
  if (mostSlots && *mostSlots >= terms.tasks) {
    return fmt::format(
        "{}{}{}{}",
        namesNoHost(routes, terms) ? "Bad host name, host group name or cluster name. " : "",
        kNoFit, others, causes);
  }
  if (mostSlots) {
    return fmt::format(
        "{}. The job needs {} slots, and no cluster that it may use has more than {}{}", kTooWide,
        terms.tasks, *mostSlots, others);
  }
  const bool remoteOnly = routes.front().obstacle == Obstacle::RemoteOnly;
  const std::string_view notHere =
      remoteOnly ? "the queue has HOSTS=none" : "-clusters leaves this cluster out";
  if (keptHome) {
    return fmt::format("{}: User <{}> is not in FWD_USERS, and {}", terms.queue, terms.user,
                       notHere);
  }
  return fmt::format("{}: No cluster is left to run the job: {}, and no SNDJOBS_TO target {}",
                     terms.queue, notHere, routes.size() == 1 ? "is set" : "is among -clusters");
}

bool blamesHosts(std::string_view refusal) {
  return refusal.starts_with(kTooWide) || refusal.find(kNoFit) != std::string_view::npos;
}

}  // namespace ferry
