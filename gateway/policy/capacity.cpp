#include "gateway/policy/capacity.h"

#include <algorithm>

namespace ferry {
namespace {

// However much it offers, a slow peer ties up no more jobs than this.
constexpr std::size_t kMaxOnTheirWay = 1024;

std::uint64_t less(std::uint64_t amount, std::uint64_t taken) {
  return amount - std::min(amount, taken);
}

}  // namespace

Room roomOf(const std::vector<HostClass>& hosts) {
  Room room;
  for (const HostClass& alike : hosts) {
    room.slots += std::uint64_t{alike.hosts} * alike.slots;
    room.freeSlots += std::uint64_t{alike.hosts} * alike.freeSlots;
  }
  return room;
}

Room LocalCapacity::room() const {
  Room room = roomOf(hosts);
  room.freeSlots = less(room.freeSlots, heldSlots);
  return room;
}

std::vector<HostClass> LocalCapacity::offer(std::uint64_t promisedSlots) const {
  std::vector<HostClass> offered = hosts;
  std::uint64_t taken = heldSlots + promisedSlots;
  for (HostClass& alike : offered) {
    const std::uint64_t free = std::uint64_t{alike.hosts} * alike.freeSlots;
    alike.freeSlots = static_cast<std::uint32_t>(less(free, taken) / std::max(alike.hosts, 1U));
    taken = less(taken, free);
  }
  return offered;
}

void PeerCapacity::update(Summary summary) {
  for (; !sent_.empty() && sent_.front().sequence <= summary.applied; sent_.pop_front()) {
    count(sent_.front(), Sign::Remove);
  }
  summary_ = std::move(summary);
}

void PeerCapacity::noteSent(Sequence sequence, const std::string& queue, std::uint32_t tasks,
                            bool toWait) {
  sent_.push_back({sequence, queue, tasks, toWait});
  count(sent_.back(), Sign::Add);
}

void PeerCapacity::forgetSent() {
  for (const Sent& sent : sent_) count(sent, Sign::Remove);
  sent_.clear();
}

void PeerCapacity::count(const Sent& sent, Sign sign) {
  // Even a job sent to wait takes any slots that have come free by the time it arrives.
  adjust(slotsOnTheirWay_, sign, sent.tasks);
  if (sent.toWait) {
    Waiting& waiting = waitersOnTheirWay_[sent.queue];
    adjust(waiting.jobs, sign, 1);
    adjust(waiting.tasks, sign, sent.tasks);
  }
}

std::optional<Room> PeerCapacity::room(std::string_view queue) const {
  if (!summary_) return std::nullopt;
  const auto offer = std::ranges::find(summary_->queues, queue, &QueueOffer::queue);
  if (offer == summary_->queues.end()) return std::nullopt;
  const auto found = waitersOnTheirWay_.find(queue);
  const Waiting waiting = found == waitersOnTheirWay_.end() ? Waiting{} : found->second;
  Room room = roomOf(offer->hosts);
  room.freeSlots = less(room.freeSlots, slotsOnTheirWay_);
  room.hasBacklog = offer->hasBacklog;
  room.backlogJobs = less(offer->backlogJobs, waiting.jobs);
  room.backlogTasks = less(offer->backlogTasks, waiting.tasks);
  if (sent_.size() >= kMaxOnTheirWay) room.freeSlots = room.backlogJobs = 0;
  return room;
}

}  // namespace ferry
