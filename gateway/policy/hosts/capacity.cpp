#include "gateway/policy/hosts/capacity.h"

#include <algorithm>
#include <utility>

#include "gateway/policy/hosts/rounding.h"
#include "schema/logic/digest.h"

namespace ferry {
namespace {

// With more host classes than this in a queue, jobs are placed by rounded figures.
constexpr std::size_t kMostExactClasses = 96;

std::uint64_t roomLeft(std::uint64_t cap, std::uint64_t used) {
  return cap == kUnlimited ? cap : amountLeft(cap, used);
}

}  // namespace

std::optional<Load> backlogCap(const Config& config, const QueueConfig& queue) {
  if (!queuesJobs(config) && !queue.jobBacklog && !queue.taskBacklog) return std::nullopt;
  return Load{queue.jobBacklog.value_or(queuesJobs(config) ? kDefaultBacklog : kUnlimited),
              queue.taskBacklog.value_or(kUnlimited)};
}

void LocalCapacity::Pools::describe(SharedHosts classes, const std::string& cluster,
                                    HostTraits traits) {
  exact.describe(std::move(classes), cluster, traits);
  isRounded = false;
}

void LocalCapacity::Pools::count(const std::shared_ptr<const JobClass>& jobClass, Sign sign) {
  exact.count(jobClass, sign);
  rounded.count(jobClass, sign);
}

const HostPool& LocalCapacity::Pools::quick() {
  Hosts hosts = exact.described();
  if (hosts.classes.size() <= kMostExactClasses) return exact;
  if (!std::exchange(isRounded, true)) {
    SharedHosts classes = shareHosts(toClasses(roundHosts(hosts, kMostExactClasses)));
    hosts.traits.rounded = true;
    rounded.describe(std::move(classes), std::string(hosts.cluster), hosts.traits);
  }
  return rounded;
}

void LocalCapacity::update(BackendCapacity backend, const std::string& cluster) {
  backend_ = std::make_shared<const BackendCapacity>(std::move(backend));
  cluster_ = cluster;
  sizes_.reset();
  ++growth_;
  gpus_.setDevices(backend_->gpuDevices);
  describeAll();
  for (auto& [name, pools] : pools_) describe(name, pools);
}

void LocalCapacity::describeAll() {
  SharedHosts hosts(backend_, &backend_->hosts);
  if (!gpus_.empty() && hosts->size() == 1) {
    HostClass machine = hosts->front();
    gpus_.describe(machine);
    hosts = shareHosts({std::move(machine)});
  }
  all_.describe(std::move(hosts), cluster_, hostTraitsOf(backend_->abilities));
}

void LocalCapacity::count(const GpuUse& use, Sign sign) {
  if (use.indexes.empty()) return;
  if (sign == Sign::Remove) ++growth_;
  gpus_.count(use, sign);
  describeAll();
}

const BackendQueue* LocalCapacity::findQueue(const std::string& backendQueue) const {
  const auto found = std::ranges::find(backend_->queues,
                                       backendQueue.empty() ? backend_->defaultQueue : backendQueue,
                                       &BackendQueue::name);
  return found == backend_->queues.end() ? nullptr : &*found;
}

void LocalCapacity::describe(const std::string& backendQueue, Pools& pools) const {
  const BackendQueue* queue = findQueue(backendQueue);
  pools.describe(queue == nullptr ? shareHosts({}) : SharedHosts(backend_, &queue->hosts), cluster_,
                 hostTraitsOf(backend_->abilities));
}

LocalCapacity::Pools& LocalCapacity::makePools(const std::string& backendQueue) const {
  const auto [pools, added] = pools_.try_emplace(backendQueue);
  if (added) describe(backendQueue, pools->second);
  return pools->second;
}

LocalCapacity::Pools& LocalCapacity::poolsOf(const std::string& backendQueue) const {
  return backend_->queues.empty() ? all_ : makePools(backendQueue);
}

void LocalCapacity::count(const std::string& backendQueue,
                          const std::shared_ptr<const JobClass>& jobClass, Sign sign) {
  if (sign == Sign::Remove) ++growth_;
  all_.count(jobClass, sign);
  makePools(backendQueue).count(jobClass, sign);
}

std::uint32_t LocalCapacity::hostSetOf(const std::string& backendQueue) const {
  const std::vector<BackendQueue>& queues = backend_->queues;
  if (queues.empty()) return 0;
  // A queue that the back end lacks gets a number that no host has.
  const BackendQueue* queue = findQueue(backendQueue);
  return static_cast<std::uint32_t>(
      1 + (queue == nullptr ? std::ssize(queues) : queue - queues.data()));
}

std::uint64_t LocalCapacity::sizes() const {
  if (!sizes_) {
    Digest digest;
    digest.add(all_.exact.sizes(), backend_->defaultQueue);
    for (const BackendQueue& queue : backend_->queues)
      digest.add(queue.name, pool(queue.name).sizes());
    sizes_ = digest.value();
  }
  return *sizes_;
}

QueueLoad LocalCapacity::load(std::string_view queue) const {
  const auto found = loads_.find(queue);
  return found == loads_.end() ? QueueLoad{} : found->second;
}

const HostPool& LocalCapacity::pool(const std::string& backendQueue) const {
  return poolsOf(backendQueue).exact;
}

Room LocalCapacity::room(const Config& config, const QueueConfig& queue, Backlogged job) const {
  Pools& pools = poolsOf(queue.backendQueue);
  Room room = roomOf(pools.exact, pools.quick());
  room.abilities = backend_->abilities;
  room.problem = backend_->problem;
  room.growth = growth_;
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
  return queuesJobs(config) ? all_.exact.described() : all_.exact.left();
}

}  // namespace ferry
