#include "gateway/core/advertiser.h"

#include <utility>

namespace ferry {
namespace {

// Reasons are for people to read, and finding them takes a walk over the buckets.
constexpr Millis kReasonsInterval{200};
constexpr std::size_t kMaxReasons = 500;

std::uint64_t roomLeft(std::optional<std::uint64_t> cap, std::uint64_t used) {
  if (cap.value_or(kUnlimited) == kUnlimited) return kUnlimited;
  return *cap - std::min(*cap, used);
}

}  // namespace

void Advertiser::linkUp(const std::string& peer) {
  told_.erase(peer);
  context_.offerChanged = true;
}

void Advertiser::forwardArrived(const std::string& peer) {
  told_[peer].summary.reset();
  context_.offerChanged = true;
}

void Advertiser::flush() {
  if (std::exchange(context_.offerChanged, false)) {
    sendSummaries();
    reasonsStale_ = !post_.channels().empty();
  }
  if (reasonsStale_ && context_.now.steady >= nextReasons_) {
    sendWaitReasons();
    reasonsStale_ = false;
    nextReasons_ = context_.now.steady + kReasonsInterval;
  }
}

std::optional<SteadyTime> Advertiser::deadline() const {
  return reasonsStale_ ? std::optional(nextReasons_) : std::nullopt;
}

Summary Advertiser::summaryFor(const std::string& peer) const {
  Summary summary{.host = context_.host,
                  .admin = context_.rules.gatewayUser.name,
                  .hosts = context_.capacity.local.offer(executor_.promisedSlots()),
                  .chances = context_.changes.chances,
                  .rulesVersion = context_.changes.rulesVersion};
  for (const QueueConfig& queue : context_.config().queues) {
    if (queue.remoteOnly || !listed(queue.receiveFrom, peer)) continue;
    QueueOffer offer{.queue = queue.name,
                     .hosts = summary.hosts,
                     .hasBacklog = queue.jobBacklog || queue.taskBacklog};
    if (offer.hasBacklog) {
      const Executor::Load load = executor_.backlogOf(queue.name);
      offer.backlogJobs = roomLeft(queue.jobBacklog, load.jobs);
      offer.backlogTasks = roomLeft(queue.taskBacklog, load.tasks);
    }
    summary.queues.push_back(std::move(offer));
  }
  return summary;
}

void Advertiser::sendSummaries() {
  for (auto& [peer, channel] : post_.channels()) {
    if (!channel.up()) continue;
    Summary summary = summaryFor(peer);
    if (std::exchange(told_[peer].summary, summary) == summary) continue;
    summary.applied = channel.record().progress.applied;
    channel.sendSoft(std::move(summary));
  }
}

void Advertiser::sendWaitReasons() {
  std::map<std::string, std::vector<WaitReason>> byOrigin;
  for (const QueueConfig& queue : context_.config().queues) {
    if (executor_.backlogOf(queue.name).jobs == 0) continue;
    for (const Bucket* bucket = context_.backlog.after(queue.name, {}); bucket != nullptr;
         bucket = context_.backlog.after(queue.name, bucket->head())) {
      if (bucket->cluster.empty() || byOrigin[bucket->cluster].size() >= kMaxReasons) continue;
      const Executor::Entry& head = executor_.inLine(bucket->head());
      const Terms& terms = *head.attempt.spec.terms;
      byOrigin[bucket->cluster].push_back(
          {terms.user, terms.project, terms.tasks, executor_.whyWaiting(head)});
    }
  }
  for (auto& [peer, channel] : post_.channels()) {
    std::vector<WaitReason>& reasons = byOrigin[peer];
    if (channel.up() && std::exchange(told_[peer].reasons, reasons) != reasons) {
      channel.sendSoft(WaitReasons{std::move(reasons)});
    }
  }
}

}  // namespace ferry
