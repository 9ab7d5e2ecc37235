#include "gateway/core/peers/advertiser.h"
#include "gateway/core/executor/attempt_views.h"

#include <utility>

namespace ferry {
namespace {

// The gap between two summaries to a peer grows by this for each further peer. So the rate of all
// summaries together has one bound, whatever the load and however many peers there are.
constexpr Millis kSummaryGapPerPeer{2};
// Wait reasons are sent at most this often, because only people read them and finding them takes a
// walk over all buckets.
constexpr Millis kReasonsInterval{200};
constexpr std::size_t kMaxReasons = 500;
constexpr std::size_t kMaxJobsPerReason = 100;

std::vector<HostClass> lessSlots(const Hosts& hosts, std::uint64_t slots) {
  std::vector<HostClass> classes(hosts.classes.begin(), hosts.classes.end());
  occupySlots(classes, slots);
  return classes;
}

}  // namespace

void Advertiser::linkUp(const std::string& peer) {
  lastSent_[peer] = {};
  tables_.changes.readvertise();
}

void Advertiser::forwardArrived(const std::string& peer) {
  LastSent& sent = lastSent_[peer];
  sent.summary.reset();
  sent.nextSummary = {};
  tables_.changes.readvertise();
}

void Advertiser::flush() {
  if (tables_.changes.takeReadvertise()) {
    for (const auto& [peer, channel] : router_.channels()) {
      if (channel.up()) stale_.insert(peer);
    }
    reasonsStale_ = !router_.channels().empty();
  }
  if (!stale_.empty()) sendSummaries();
  if (reasonsStale_ && context_.now().steady >= nextReasons_) {
    sendWaitReasons();
    reasonsStale_ = false;
    nextReasons_ = context_.now().steady + kReasonsInterval;
  }
}

std::optional<SteadyTime> Advertiser::deadline() const {
  std::optional<SteadyTime> first = reasonsStale_ ? std::optional(nextReasons_) : std::nullopt;
  for (const std::string_view peer : stale_)
    first = earlier(first, lastSent_.find(peer)->second.nextSummary);
  return first;
}

Summary Advertiser::summaryFor(const std::string& peer) const {
  const Config& config = context_.config();
  const LocalCapacity& local = tables_.capacity.local;
  const std::uint64_t notOffered =
      attempts_.counters().promisedSlots() + local.reservedSlots(config);
  Summary summary{.host = context_.host(),
                  .admin = context_.rules().gatewayUser.name,
                  .hosts = lessSlots(local.allHosts(config), notOffered),
                  .capacityGeneration = tables_.changes.counters().capacityGeneration,
                  .rulesVersion = tables_.changes.counters().rulesVersion,
                  .abilities = local.backend().abilities,
                  .problem = local.backend().problem,
                  .plannable = !queuesJobs(config),
                  .revision = kRevision,
                  .drained = context_.rules().drains(peer)};
  if (const PeerConfig* configured = config.findPeer(peer))
    summary.sharedFiles = configured->sharedFiles;
  if (summary.plannable) summary.holds = local.allHolds();
  for (const QueueConfig& queue : config.queues) {
    if (queue.remoteOnly || !listed(queue.receiveFrom, peer)) continue;
    const Room room = local.room(config, queue, Backlogged::PeersJob);
    summary.queues.push_back({.queue = queue.name,
                              .hosts = lessSlots(room.hosts, notOffered),
                              .hasBacklog = room.hasBacklog,
                              .backlogJobs = room.backlogJobs,
                              .backlogTasks = room.backlogTasks,
                              .allowsExclusive = room.allowsExclusive,
                              .ceilings = room.ceilings,
                              .waitingTasks = room.waitingTasks});
  }
  return summary;
}

void Advertiser::sendSummaries() {
  const SteadyTime now = context_.now().steady;
  // A peer acts on a report at once, so a peer that is sent a message in this turn also gets its
  // summary without delay.
  for (const auto& [peer, frame] : turn_.frames) {
    if (std::holds_alternative<Delivery>(frame.body)) lastSent_[peer].nextSummary = {};
  }
  std::erase_if(stale_, [&](std::string_view name) {
    auto& [peer, channel] = *router_.channels().find(name);
    if (!channel.up()) return true;
    LastSent& sent = lastSent_[peer];
    if (now < sent.nextSummary) return false;
    Summary summary = summaryFor(peer);
    if (sent.summary == summary) return true;
    sent.summary = summary;
    sent.nextSummary = now + kSummaryGapPerPeer * (std::ssize(router_.channels()) - 1);
    summary.applied = channel.record().progress.applied;
    channel.sendUnstored(std::move(summary));
    return true;
  });
}

bool Advertiser::addReason(const AttemptEntry& entry, Reasons& byOrigin) const {
  std::vector<WaitReason>& reasons = byOrigin[entry.attempt.key.origin];
  const JobClass& jobClass = *entry.attempt.spec.jobClass;
  if (reasons.size() >= kMaxReasons) return false;
  reasons.push_back({jobClass.user,
                     jobClass.project,
                     jobClass.tasks,
                     whyWaiting(context_, tables_, attempts_, entry),
                     {entry.attempt.key.id}});
  return true;
}

// Each job with a plan gets a reason of its own, for its start time. The bucket's other jobs share
// one.
void Advertiser::addReasons(const Bucket& bucket, Reasons& byOrigin) const {
  std::optional<QueuePosition> position = bucket.head();
  for (; position && tables_.plans.find(*position) != nullptr;
       position = bucket.positions.after(*position))
    addReason(attempts_.at(*position), byOrigin);
  if (!position || !addReason(attempts_.at(*position), byOrigin)) return;
  std::vector<JobId>& jobs = byOrigin[bucket.cluster].back().jobs;
  for (position = bucket.positions.after(*position); position && jobs.size() < kMaxJobsPerReason;
       position = bucket.positions.after(*position))
    jobs.push_back(attempts_.at(*position).attempt.key.id);
}

void Advertiser::sendWaitReasons() {
  Reasons byOrigin;
  for (const QueueConfig& queue : context_.config().queues) {
    const QueueLoad load = tables_.capacity.local.load(queue.name);
    if (load.held.jobs + load.forReservations.jobs == 0) continue;
    for (const Bucket* bucket : tables_.backlog.firsts(queue.name)) {
      for (; bucket != nullptr;
           bucket = tables_.backlog.after(queue.name, bucket->priorityClass, bucket->head())) {
        if (!bucket->cluster.empty()) addReasons(*bucket, byOrigin);
      }
    }
  }
  for (const AttemptKey& key : attempts_.inBackendQueue()) {
    if (key.origin != context_.cluster()) addReason(*attempts_.find(key), byOrigin);
  }
  for (auto& [peer, channel] : router_.channels()) {
    std::vector<WaitReason>& reasons = byOrigin[peer];
    if (channel.up() && std::exchange(lastSent_[peer].reasons, reasons) != reasons) {
      channel.sendUnstored(WaitReasons{std::move(reasons)});
    }
  }
}

}  // namespace ferry
