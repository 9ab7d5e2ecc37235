#include "gateway/policy/hosts/capacity.h"
#include "schema/logic/abilities.h"

#include <algorithm>

namespace ferry {
namespace {

// However much it offers, a slow peer ties up no more jobs than this.
constexpr std::size_t kMaxOnTheirWay = 1024;

std::uint64_t less(std::uint64_t amount, std::uint64_t taken) {
  return amount - std::min(amount, taken);
}

std::uint64_t roomLeft(std::uint64_t cap, std::uint64_t used) {
  return cap == kUnlimited ? cap : less(cap, used);
}

HostTraits hostTraitsOf(std::span<const std::string> abilities) {
  const auto has = [&](std::string_view one) {
    return std::ranges::find(abilities, one) != abilities.end();
  };
  return {.partlyKnown = has("select[*]"), .wholeTiles = has(ability::kWholeTiles)};
}

}  // namespace

Room roomOf(const Hosts& hosts) {
  Room room{.hosts = hosts};
  for (const HostClass& alike : hosts.classes) {
    room.slots += std::uint64_t{alike.hosts} * alike.slots;
    room.freeSlots += std::uint64_t{alike.hosts} * alike.freeSlots;
  }
  return room;
}

std::optional<Load> backlogCap(const Config& config, const QueueConfig& queue) {
  if (!queuesJobs(config) && !queue.jobBacklog && !queue.taskBacklog) return std::nullopt;
  return Load{queue.jobBacklog.value_or(queuesJobs(config) ? kDefaultBacklog : kUnlimited),
              queue.taskBacklog.value_or(kUnlimited)};
}

void LocalCapacity::update(BackendCapacity backend, const std::string& cluster) {
  backend_ = std::move(backend);
  cluster_ = cluster;
  all_.describe(backend_.hosts, cluster_, hostTraitsOf(backend_.abilities));
  for (auto& [name, pool] : pools_) describe(name, pool);
}

const BackendQueue* LocalCapacity::findQueue(const std::string& backendQueue) const {
  const auto found = std::ranges::find(backend_.queues,
                                       backendQueue.empty() ? backend_.defaultQueue : backendQueue,
                                       &BackendQueue::name);
  return found == backend_.queues.end() ? nullptr : &*found;
}

void LocalCapacity::describe(const std::string& backendQueue, HostPool& pool) const {
  const BackendQueue* queue = findQueue(backendQueue);
  pool.describe(queue == nullptr ? std::vector<HostClass>{} : queue->hosts, cluster_,
                hostTraitsOf(backend_.abilities));
}

HostPool& LocalCapacity::makePool(const std::string& backendQueue) const {
  const auto [pool, added] = pools_.try_emplace(backendQueue);
  if (added) describe(backendQueue, pool->second);
  return pool->second;
}

void LocalCapacity::count(const std::string& backendQueue,
                          const std::shared_ptr<const JobClass>& jobClass, Sign sign) {
  all_.count(jobClass, sign);
  makePool(backendQueue).count(jobClass, sign);
}

QueueLoad LocalCapacity::load(std::string_view queue) const {
  const auto found = loads_.find(queue);
  return found == loads_.end() ? QueueLoad{} : found->second;
}

const HostPool& LocalCapacity::pool(const std::string& backendQueue) const {
  return backend_.queues.empty() ? all_ : makePool(backendQueue);
}

Room LocalCapacity::room(const Config& config, const QueueConfig& queue, Backlogged job) const {
  Room room = roomOf(pool(queue.backendQueue).left());
  room.abilities = backend_.abilities;
  room.problem = backend_.problem;
  room.reservedSlots = std::min(room.freeSlots, reservedSlots(config));
  room.freeSlots -= room.reservedSlots;
  room.expectsReservation = !queuesJobs(config) && !reservations.entries().empty();
  for (const auto& [name, waiting] : loads_)
    room.waitingTasks += waiting.ownInBackend.tasks + waiting.receivedInBackend.tasks;
  // The queue's rules were applied to its own jobs when they were submitted.
  room.allowsExclusive = job == Backlogged::OwnJob || queue.allowsExclusive;
  if (job != Backlogged::OwnJob) room.ceilings = queue.resources.ceilings;
  const BackendQueue* partition = findQueue(queue.backendQueue);
  Seconds& longest = room.ceilings.runTime;
  if (partition != nullptr && partition->maxRunTime > Seconds(0) &&
      (longest == Seconds(0) || partition->maxRunTime < longest)) {
    longest = partition->maxRunTime;
  }
  const std::optional<Load> cap = backlogCap(config, queue);
  room.hasBacklog = cap && (job == Backlogged::PeersJob || queuesJobs(config));
  if (!room.hasBacklog || !room.problem.empty()) return room;
  const QueueLoad loads = load(queue.name);
  const Load& inBackend = job == Backlogged::OwnJob ? loads.ownInBackend : loads.receivedInBackend;
  const Load held = job == Backlogged::PeersJob ? loads.held : Load{};
  room.backlogJobs = roomLeft(cap->jobs, inBackend.jobs + held.jobs);
  room.backlogTasks = roomLeft(cap->tasks, inBackend.tasks + held.tasks);
  return room;
}

std::vector<ResourceHold> LocalCapacity::allHolds() const {
  std::vector<ResourceHold> all = holds.list();
  std::ranges::copy(reservations.holds(), std::back_inserter(all));
  return all;
}

std::uint64_t LocalCapacity::reservedSlots(const Config& config) const {
  return config.adapter.closesReservedHosts ? 0 : reservations.idleSlots();
}

Hosts LocalCapacity::allHosts(const Config& config) const {
  return queuesJobs(config) ? all_.described() : all_.left();
}

void PeerCapacity::update(Summary summary, const std::string& cluster) {
  pools_.clear();
  for (; !sent_.empty() && sent_.front().sequence <= summary.applied; sent_.pop_front()) {
    count(sent_.front(), Sign::Remove);
  }
  expectsReservation_ =
      summary.plannable && std::ranges::any_of(summary.holds, [](const ResourceHold& hold) {
        return hold.from != WallTime();
      });
  summary_ = std::move(summary);
  cluster_ = cluster;
}

void PeerCapacity::noteSent(Sequence sequence, const std::string& queue,
                            std::shared_ptr<const JobClass> jobClass, bool toWait) {
  sent_.push_back({sequence, queue, std::move(jobClass), toWait});
  count(sent_.back(), Sign::Add);
}

void PeerCapacity::forgetSent() {
  for (const Sent& sent : sent_) count(sent, Sign::Remove);
  sent_.clear();
}

void PeerCapacity::count(const Sent& sent, Sign sign) {
  // Even a job sent to wait takes any room that has come free by the time it arrives.
  onTheirWay_.count(sent.jobClass, sign);
  for (auto& [queue, pool] : pools_) pool.count(sent.jobClass, sign);
  if (sent.toWait) waitersOnTheirWay_[sent.queue].count(sign, sent.jobClass->tasks);
}

std::optional<Room> PeerCapacity::room(std::string_view queue) const {
  if (!summary_) return std::nullopt;
  const auto offer = std::ranges::find(summary_->queues, queue, &QueueOffer::queue);
  if (offer == summary_->queues.end()) return std::nullopt;
  const auto [pool, added] = pools_.try_emplace(offer->queue, onTheirWay_);
  if (added) pool->second.describe(offer->hosts, cluster_, hostTraitsOf(summary_->abilities));
  const auto found = waitersOnTheirWay_.find(queue);
  const Load waiting = found == waitersOnTheirWay_.end() ? Load{} : found->second;
  Room room = roomOf(pool->second.left());
  room.hasBacklog = offer->hasBacklog;
  room.backlogJobs = less(offer->backlogJobs, waiting.jobs);
  room.backlogTasks = less(offer->backlogTasks, waiting.tasks);
  room.congested = sent_.size() >= kMaxOnTheirWay;
  if (room.congested) room.freeSlots = room.backlogJobs = 0;
  room.abilities = summary_->abilities;
  room.allowsExclusive = offer->allowsExclusive;
  room.ceilings = offer->ceilings;
  room.expectsReservation = expectsReservation_;
  room.waitingTasks = std::min<std::uint64_t>(offer->waitingTasks, room.slots) + waiting.tasks;
  room.problem = summary_->problem;
  return room;
}

std::vector<ResourceHold> PeerCapacity::allHolds(WallTime now) const {
  std::vector<ResourceHold> all = summary_->holds;
  for (const Sent& sent : sent_) {
    if (!sent.toWait && sent.jobClass->reservation.empty())
      all.push_back(holdOf(*sent.jobClass, summary_->hosts, now, sent.jobClass->limits.runTime));
  }
  return all;
}

Room PeerCapacity::wholeRoom() const {
  Room room = roomOf({summary_->hosts, cluster_, hostTraitsOf(summary_->abilities)});
  room.abilities = summary_->abilities;
  room.allowsExclusive = true;
  room.problem = summary_->problem;
  return room;
}

}  // namespace ferry
