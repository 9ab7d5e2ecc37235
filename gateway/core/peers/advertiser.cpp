#include "gateway/core/peers/advertiser.h"
#include "gateway/core/executor/attempt_views.h"
#include "gateway/core/peers/summaries.h"

#include <algorithm>
#include <utility>

namespace ferry {
namespace {

// The gap between two summaries to a peer grows by this for each further peer. So the rate of all
// summaries together has one bound, whatever the load and however many peers there are.
constexpr Millis kSummaryGapPerPeer{2};
// A large cluster's summary is costly to make and to send, and its figures are rounded anyway.
constexpr Millis kDigestGap{250};
// Wait reasons are sent at most this often, because only people read them and finding them takes a
// walk over all buckets.
constexpr Millis kReasonsInterval{200};
// How soon a summary is tried again while the link still carries the one before.
constexpr Millis kBusyLinkRetry{50};
constexpr std::size_t kMaxReasons = 500;
constexpr std::size_t kMaxJobsPerReason = 100;

}  // namespace

void Advertiser::linkUp(const std::string& peer) {
  lastSent_[peer] = {};
  cacheStale_ = true;
  tables_.changes.readvertise();
}

void Advertiser::forwardArrived(const std::string& peer) {
  LastSent& sent = lastSent_[peer];
  sent.summary.reset();
  sent.nextSummary = {};
  tables_.changes.readvertise();
}

void Advertiser::setCacheContents(std::map<std::string, CacheContents> byOrigin) {
  cacheStale_ |= std::exchange(cacheContents_, byOrigin) != byOrigin;
}

// A link that is busy is tried again at its next heartbeat.
void Advertiser::sendCacheContents() {
  cacheStale_ = false;
  for (auto& [peer, channel] : router_.channels()) {
    if (!channel.up() || channel.revision() < kCacheRevision) continue;
    const auto found = cacheContents_.find(peer);
    const CacheContents contents = found == cacheContents_.end() ? CacheContents() : found->second;
    if (lastSent_[peer].cache == contents) continue;
    cacheStale_ |= channel.stateWaits();
    if (!channel.stateWaits()) channel.sendUnstored(lastSent_[peer].cache.emplace(contents));
  }
}

void Advertiser::flush() {
  if (tables_.changes.takeReadvertise()) {
    for (const auto& [peer, channel] : router_.channels()) {
      if (channel.up()) stale_.insert(peer);
    }
    reasonsStale_ = !router_.channels().empty();
  }
  if (!stale_.empty()) sendSummaries();
  if (cacheStale_) sendCacheContents();
  if (reasonsStale_ && context_.now().steady >= nextReasons_) {
    reasonsStale_ = false;
    sendWaitReasons();
    nextReasons_ = context_.now().steady + kReasonsInterval;
  }
}

std::optional<SteadyTime> Advertiser::deadline() const {
  std::optional<SteadyTime> first = reasonsStale_ ? std::optional(nextReasons_) : std::nullopt;
  for (const std::string_view peer : stale_)
    first = earlier(first, lastSent_.find(peer)->second.due());
  return first;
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
    if (now >= sent.due() && channel.stateWaits()) sent.nextSummary = now + kBusyLinkRetry;
    if (now < sent.due()) return false;
    Summary summary = summaryFor(context_, tables_, peer, channel.revision(),
                                 attempts_.counters().promisedSlots());
    if (summary.digest) sent.nextDigest = now + kDigestGap;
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
  std::vector<const Bucket*> received = tables_.backlog.withCluster();
  std::ranges::sort(received, {}, &Bucket::head);
  for (const Bucket* bucket : received) addReasons(*bucket, byOrigin);
  for (const AttemptKey& key : attempts_.awaitingInputs()) {
    if (const AttemptEntry& entry = *attempts_.find(key); !entry.drive.inputs.isPromised)
      addReason(entry, byOrigin);
  }
  for (const AttemptKey& key : attempts_.inBackendQueue()) {
    if (key.origin != context_.cluster()) addReason(*attempts_.find(key), byOrigin);
  }
  for (auto& [peer, channel] : router_.channels()) {
    std::vector<WaitReason>& reasons = byOrigin[peer];
    if (!channel.up() || lastSent_[peer].reasons == reasons) continue;
    if (channel.stateWaits()) {
      reasonsStale_ = true;
    } else {
      lastSent_[peer].reasons = reasons;
      channel.sendUnstored(WaitReasons{std::move(reasons)});
    }
  }
}

}  // namespace ferry
