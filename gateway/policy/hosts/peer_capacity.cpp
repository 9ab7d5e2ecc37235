#include "gateway/policy/hosts/peer_capacity.h"

#include <algorithm>

#include "gateway/policy/hosts/forecast.h"
#include "gateway/policy/hosts/host_pages.h"
#include "gateway/policy/hosts/rounding.h"

namespace ferry {
namespace {

// However much it offers, a slow peer ties up no more jobs than this.
constexpr std::size_t kMaxOnTheirWay = 1024;

}  // namespace

void PeerCapacity::update(Summary summary, const std::string& cluster) {
  pools_.clear();
  ++growth_;
  for (; !sent_.empty() && sent_.front().sequence <= summary.applied; sent_.pop_front()) {
    count(sent_.front(), Sign::Remove);
  }
  expectsReservation_ =
      summary.plannable && std::ranges::any_of(summary.holds, [](const ResourceHold& hold) {
        return hold.from != WallTime();
      });
  if (!summary.digest && listedSizes_) {
    updateHosts({}, 0);
    listedSizes_.reset();
  }
  summary_ = std::move(summary);
  cluster_ = cluster;
}

void PeerCapacity::updateHosts(std::vector<HostKind> kinds, std::uint64_t sizes) {
  listed_ = std::move(kinds);
  listedSizes_ = sizes;
  listedPools_.clear();
  ++growth_;
  sinceListed_ = {};
  for (const Sent& sent : sent_) countInListedPools(sent.jobClass);
}

bool PeerCapacity::lacksHosts() const {
  return summary_ && summary_->digest && listedSizes_ != summary_->digest->sizes;
}

void PeerCapacity::noteSent(Sequence sequence, const std::string& queue,
                            std::shared_ptr<const JobClass> jobClass, bool toWait) {
  sent_.push_back({sequence, queue, std::move(jobClass), toWait});
  count(sent_.back(), Sign::Add);
  if (listedSizes_) countInListedPools(sent_.back().jobClass);
}

void PeerCapacity::forgetSent() {
  for (const Sent& sent : sent_) count(sent, Sign::Remove);
  sent_.clear();
}

void PeerCapacity::count(const Sent& sent, Sign sign) {
  if (sign == Sign::Remove) ++growth_;
  // Even a job sent to wait takes any room that has come free by the time it arrives.
  onTheirWay_.count(sent.jobClass, sign);
  for (auto& [queue, pool] : pools_) pool.count(sent.jobClass, sign);
  if (sent.toWait) waitersOnTheirWay_[sent.queue].count(sign, sent.jobClass->tasks);
}

void PeerCapacity::countInListedPools(const std::shared_ptr<const JobClass>& jobClass) {
  if (!needsHostDetails(*jobClass)) return;
  sinceListed_.count(jobClass, Sign::Add);
  for (auto& [set, pool] : listedPools_) pool.count(jobClass, Sign::Add);
}

const HostPool& PeerCapacity::listedPool(std::uint32_t set) const {
  const auto [pool, added] = listedPools_.try_emplace(set, sinceListed_);
  if (added)
    pool->second.describe(shareHosts(classesInSet(listed_, set)), cluster_,
                          hostTraitsOf(summary_->abilities));
  return pool->second;
}

Room PeerCapacity::hostsOf(const QueueOffer& offer) const {
  const auto [entry, added] = pools_.try_emplace(offer.queue, onTheirWay_);
  HostPool& pool = entry->second;
  if (!summary_->digest) {
    if (added) pool.describe(shareHosts(offer.hosts), cluster_, hostTraitsOf(summary_->abilities));
    return roomOf(pool, pool);
  }
  const std::vector<RoundedHosts>& sets = summary_->digest->sets;
  const auto rounded = std::ranges::find(sets, offer.hostSet, &RoundedHosts::set);
  if (rounded == sets.end()) return {};
  if (added) {
    HostTraits traits = hostTraitsOf(summary_->abilities);
    traits.rounded = true;
    pool.describe(shareHosts(toClasses(rounded->free)), cluster_, traits);
  }
  Room room = roomOf(listedPool(offer.hostSet), pool);
  room.hostsKnown = !lacksHosts();
  room.slots = rounded->slots;
  return room;
}

std::optional<Room> PeerCapacity::room(std::string_view queue) const {
  if (!summary_) return std::nullopt;
  const auto offer = std::ranges::find(summary_->queues, queue, &QueueOffer::queue);
  if (offer == summary_->queues.end()) return std::nullopt;
  const auto found = waitersOnTheirWay_.find(queue);
  const Load waiting = found == waitersOnTheirWay_.end() ? Load{} : found->second;
  Room room = hostsOf(*offer);
  room.hasBacklog = offer->hasBacklog;
  room.backlogJobs = amountLeft(offer->backlogJobs, waiting.jobs);
  room.backlogTasks = amountLeft(offer->backlogTasks, waiting.tasks);
  room.congested = sent_.size() >= kMaxOnTheirWay;
  if (room.congested) room.freeSlots = room.backlogJobs = 0;
  room.abilities = summary_->abilities;
  room.allowsExclusive = offer->allowsExclusive;
  room.ceilings = offer->ceilings;
  room.expectsReservation = expectsReservation_;
  room.waitingTasks = std::min<std::uint64_t>(offer->waitingTasks, room.slots) + waiting.tasks;
  room.problem = summary_->problem;
  room.growth = growth_;
  return room;
}

std::vector<ResourceHold> PeerCapacity::allHolds(WallTime now) const {
  std::vector<ResourceHold> all = summary_->holds;
  for (const Sent& sent : sent_) {
    if (!sent.toWait && sent.jobClass->reservation.empty())
      all.push_back(holdOf(*sent.jobClass, hosts(), now, sent.jobClass->limits.runTime));
  }
  return all;
}

std::span<const HostClass> PeerCapacity::hosts() const {
  return summary_->digest ? listedPool(0).described().classes : summary_->hosts;
}

HostTotals PeerCapacity::totals() const {
  const std::optional<HostDigest>& digest = summary_->digest;
  return digest ? HostTotals{digest->hosts, digest->slots, digest->freeSlots}
                : totalsOf(summary_->hosts);
}

Room PeerCapacity::wholeRoom() const {
  const HostTotals whole = totals();
  Room room{.hosts = {hosts(), cluster_, hostTraitsOf(summary_->abilities)},
            .hostsKnown = !lacksHosts(),
            .slots = whole.slots,
            .freeSlots = whole.freeSlots};
  if (summary_->digest) room.exactPool = room.quickPool = &listedPool(0);
  room.abilities = summary_->abilities;
  room.allowsExclusive = true;
  room.problem = summary_->problem;
  room.growth = growth_;
  return room;
}

}  // namespace ferry
