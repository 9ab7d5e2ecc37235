#include "gateway/policy/placement.h"

#include <fmt/core.h>

#include <algorithm>

namespace ferry {
namespace {

// The preference that -clusters gives a cluster, or nothing if it leaves the cluster out.
std::optional<std::uint32_t> chosenPreference(const Terms& terms, std::string_view cluster) {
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

// The checks that every cluster has in common, once the job may use it and its room is known.
Obstacle byRoom(const Situation& situation, const Terms& terms, Route& route,
                const Verdict* refusal) {
  if (terms.tasks > route.room.slots) return Obstacle::TooBig;
  route.limit = situation.limits.check(route.local ? Use{Stage::Running, &terms}
                                                   : Use{Stage::Forwarded, &terms, route.cluster});
  if (route.limit) return Obstacle::Limit;
  if (refusal != nullptr) {
    route.refusal = refusal;
    return refusal->obstacle;
  }
  if (terms.tasks <= route.room.freeSlots) return Obstacle::None;
  route.mayWait = route.room.backlogJobs > 0 && terms.tasks <= route.room.backlogTasks;
  return Obstacle::NoSlots;
}

Route localRoute(const Situation& situation, const Terms& terms) {
  return {.cluster = situation.rules.config->cluster,
          .queue = terms.queue,
          .local = true,
          .room = situation.capacity.local.room()};
}

Obstacle judgeLocal(const Situation& situation, const QueueConfig& queue, const Terms& terms,
                    Route& route) {
  if (queue.remoteOnly) return Obstacle::RemoteOnly;
  if (!chosenPreference(terms, route.cluster)) return Obstacle::NotChosen;
  return byRoom(situation, terms, route,
                situation.refusals.standing(route.cluster, route.queue, terms, {}));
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
  route.room = offered.value_or(roomOf(summary.hosts));
  if (terms.tasks > route.room.slots) return Obstacle::TooBig;
  if (!peer->usable) return Obstacle::LinkDown;
  if (!offered) return Obstacle::NotReceiving;
  return byRoom(situation, terms, route,
                situation.refusals.standing(route.cluster, route.queue, terms,
                                            {summary.chances, summary.rulesVersion}));
}

}  // namespace

std::vector<Route> routesFor(const Situation& situation, const Terms& terms) {
  std::vector<Route> routes{localRoute(situation, terms)};
  Route& here = routes.front();
  const QueueConfig* queue = situation.rules.config->findQueue(terms.queue);
  here.obstacle = queue == nullptr
                      ? Obstacle::NoQueue
                      : byMembership(here, queue->users, situation.rules.mayUse(*queue, terms.user),
                                     Obstacle::AccountRefused);
  if (queue == nullptr || here.obstacle != Obstacle::None) return routes;
  here.obstacle = judgeLocal(situation, *queue, terms, here);
  for (const Target& target : queue->targets) {
    Route route{
        .cluster = target.cluster, .queue = target.queue, .preference = {0, target.preference}};
    route.obstacle = judgeTarget(situation, *queue, terms, route);
    routes.push_back(route);
  }
  return routes;
}

Route routeHere(const Situation& situation, const Terms& terms) {
  Route route = localRoute(situation, terms);
  route.obstacle = byRoom(situation, terms, route, nullptr);
  return route;
}

const Route* choose(std::span<const Route> routes) {
  const auto rank = [](const Route& route) {
    const bool startsNow = route.obstacle == Obstacle::None;
    return std::tuple(startsNow, route.local, route.preference,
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
  if (!queue.remoteOnly && situation.capacity.local.room().freeSlots > 0) return true;
  return std::ranges::any_of(queue.targets, [&](const Target& target) {
    const PeerCapacity* peer = situation.capacity.findPeer(target.cluster);
    const std::optional<Room> room =
        peer != nullptr && peer->usable ? peer->room(target.queue) : std::nullopt;
    return room && (room->freeSlots > 0 || room->backlogJobs > 0);
  });
}

std::string whyHopeless(std::span<const Route> routes, const Terms& terms) {
  std::optional<std::uint64_t> mostSlots;
  bool keptHome = false;
  for (const Route& route : routes) {
    if (route.obstacle == Obstacle::TooBig && route.refusal == nullptr) {
      mostSlots = std::max(mostSlots.value_or(0), route.room.slots);
    } else if (route.obstacle == Obstacle::FwdUsers) {
      keptHome = true;
    } else if (route.obstacle != Obstacle::RemoteOnly && route.obstacle != Obstacle::NotChosen) {
      return "";
    }
  }
  if (mostSlots) {
    return fmt::format(
        "Too many processors requested. The job needs {} slots, and no cluster that it may use has "
        "more than {}{}",
        terms.tasks, *mostSlots, keptHome ? " (FWD_USERS keeps it from the others)" : "");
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

}  // namespace ferry
