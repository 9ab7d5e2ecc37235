#include "gateway/core/peers/summaries.h"

#include <algorithm>
#include <map>

#include "gateway/policy/hosts/host_pages.h"
#include "gateway/policy/hosts/rounding.h"
#include "schema/bounds.h"

namespace ferry {
namespace {

// The most that the hosts may take of a summary, as classes or in rounded figures. The rest of a
// summary is some 150 bytes for each queue.
constexpr std::size_t kSummaryHostBytes = 24 * bounds::kKiB;
constexpr std::size_t kFreeHostsBytes = 32;
constexpr std::size_t kFewestEntries = 4;
constexpr std::size_t kMostEntries = 96;

std::vector<HostClass> lessSlots(const Hosts& hosts, std::uint64_t slots) {
  std::vector<HostClass> classes(hosts.classes.begin(), hosts.classes.end());
  occupySlots(classes, slots);
  return classes;
}

bool fitIn(std::size_t bytes, const Hosts& wholeCluster, std::span<const Room> rooms) {
  std::size_t taken = 0;
  const auto fit = [&](const Hosts& hosts) {
    return std::ranges::all_of(hosts.classes, [&](const HostClass& alike) {
      return (taken += encodedBytesOf(alike)) <= bytes;
    });
  };
  return fit(wholeCluster) && std::ranges::all_of(rooms, fit, &Room::hosts);
}

HostDigest digestOfHosts(const LocalCapacity& local, std::span<const QueueOffer> offers,
                         std::span<const Room> rooms, std::uint64_t notOffered) {
  const HostTotals& totals = local.wholePool().describedTotals();
  HostDigest digest{totals.hosts, totals.slots, amountLeft(totals.freeSlots, notOffered),
                    local.sizes()};
  std::map<std::uint32_t, const Room*> sets;
  for (std::size_t i = 0; i < offers.size(); ++i) sets.emplace(offers[i].hostSet, &rooms[i]);
  for (const auto& [set, room] : sets) {
    const std::size_t most =
        std::clamp(kSummaryHostBytes / kFreeHostsBytes / sets.size(), kFewestEntries, kMostEntries);
    Hosts left = room->quickPool->left();
    std::vector<HostClass> offered;
    if (notOffered > 0) left.classes = offered = lessSlots(left, notOffered);
    digest.sets.push_back({set, room->slots, roundHosts(left, most)});
  }
  return digest;
}

}  // namespace

Summary summaryFor(const Context& context, const SchedulingTables& tables, const std::string& peer,
                   std::uint16_t revision, std::uint64_t promisedSlots) {
  const Config& config = context.config();
  const LocalCapacity& local = tables.capacity.local;
  Summary summary{.host = context.host(),
                  .admin = context.rules().gatewayUser.name,
                  .capacityGeneration = tables.changes.counters().capacityGeneration,
                  .rulesVersion = tables.changes.counters().rulesVersion,
                  .abilities = local.backend().abilities,
                  .problem = local.backend().problem,
                  .plannable = !queuesJobs(config),
                  .revision = kRevision,
                  .drained = context.rules().drains(peer)};
  if (const PeerConfig* configured = config.findPeer(peer))
    summary.sharedFiles = configured->sharedFiles;
  if (summary.plannable) summary.holds = local.allHolds();
  std::vector<Room> rooms;
  for (const QueueConfig& queue : config.queues) {
    if (queue.remoteOnly || !listed(queue.receiveFrom, peer)) continue;
    const Room& room = rooms.emplace_back(local.room(config, queue, Backlogged::PeersJob));
    summary.queues.push_back({.queue = queue.name,
                              .hasBacklog = room.hasBacklog,
                              .backlogJobs = room.backlogJobs,
                              .backlogTasks = room.backlogTasks,
                              .allowsExclusive = room.allowsExclusive,
                              .ceilings = room.ceilings,
                              .waitingTasks = room.waitingTasks,
                              .hostSet = local.hostSetOf(queue.backendQueue)});
  }
  const std::uint64_t notOffered = promisedSlots + local.reservedSlots(config);
  const Hosts wholeCluster = local.allHosts(config);
  const bool knowsDigests = revision >= kDigestRevision;
  if (fitIn(knowsDigests ? kSummaryHostBytes : bounds::kPeerFrameBytes * 7 / 8, wholeCluster,
            rooms)) {
    summary.hosts = lessSlots(wholeCluster, notOffered);
    for (std::size_t i = 0; i < rooms.size(); ++i)
      summary.queues[i].hosts = lessSlots(rooms[i].exactPool->left(), notOffered);
  } else if (knowsDigests) {
    summary.digest = digestOfHosts(local, summary.queues, rooms, notOffered);
  } else {
    summary.problem = "it has too many hosts to describe to Ferry 0.2.0; upgrade this gateway";
  }
  return summary;
}

}  // namespace ferry
