#include "gateway/policy/order/backlog.h"

#include <cassert>
#include <limits>

namespace ferry {
namespace {

constexpr std::size_t kMostNewBuckets = 2000;

// The backlog owns every bucket, and hands out constant ones only so that others leave them alone.
Bucket& ownBucket(const Bucket& bucket) {
  return const_cast<Bucket&>(bucket);  // NOLINT(cppcoreguidelines-pro-type-const-cast)
}

}  // namespace

const Bucket* WaitList::find(const BucketKey& key) const {
  const auto found = buckets_.find(key);
  return found == buckets_.end() ? nullptr : *found;
}

const Bucket* WaitList::after(const BucketKey& key) const {
  const auto next = buckets_.upper_bound(key);
  return next == buckets_.end() || (*next)->priorityClass != key.priorityClass ? nullptr : *next;
}

std::vector<const Bucket*> WaitList::firsts() const {
  std::vector<const Bucket*> firsts;
  for (auto next = buckets_.begin(); next != buckets_.end();) {
    const PriorityClassId priorityClass = firsts.emplace_back(*next)->priorityClass;
    ++next;
    if (next != buckets_.end() && (*next)->priorityClass == priorityClass)
      next =
          buckets_.upper_bound(BucketKey{priorityClass, std::numeric_limits<std::int64_t>::max()});
  }
  return firsts;
}

std::shared_ptr<const JobClass> Backlog::add(const std::string& cluster,
                                             const std::shared_ptr<const JobClass>& jobClass,
                                             QueuePosition position) {
  turnover_.grew = true;
  const Key key{cluster, jobClass.get()};
  const auto place = buckets_.lower_bound(key);
  if (place != buckets_.end() && !KeyOrder()(key, *place)) {
    Bucket& bucket = ownBucket(*place);
    const bool isNewHead = position < bucket.head();
    if (isNewHead) bucket.list->buckets_.erase(&bucket);
    bucket.positions.insert(position);
    if (isNewHead) bucket.list->buckets_.insert(&bucket);
    return bucket.jobClass;
  }
  Queue& queue = queueNamed(jobClass->queue);
  Bucket& bucket = ownBucket(*buckets_.insert(
      place, {.cluster = cluster,
              .jobClass = jobClass,
              .list = jobClass->reservation.empty() ? &queue.unjudged : &queue.reserved}));
  bucket.positions.insert(position);
  joinClass(bucket, standingOf_(*jobClass));
  bucket.list->buckets_.insert(&bucket);
  ++queue.buckets;
  if (newBuckets_ && newBuckets_->size() == kMostNewBuckets) newBuckets_.reset();
  if (newBuckets_) newBuckets_->insert(&bucket);
  return jobClass;
}

void Backlog::remove(const std::string& cluster, const JobClass& jobClass, QueuePosition position) {
  const auto entry = buckets_.find(Key{cluster, &jobClass});
  assert(entry != buckets_.end());
  Bucket& bucket = ownBucket(*entry);
  auto node = bucket.list->buckets_.extract(&bucket);
  bucket.positions.erase(position);
  turnover_.left.push_back(position);
  if (!bucket.positions.empty()) {
    bucket.list->buckets_.insert(std::move(node));
    return;
  }
  leaveClass(bucket);
  --queueNamed(jobClass.queue).buckets;
  if (newBuckets_) newBuckets_->erase(&bucket);
  buckets_.erase(entry);
}

const Bucket* Backlog::find(std::string_view cluster, const JobClass& jobClass) const {
  const auto entry = buckets_.find(Key{cluster, &jobClass});
  return entry == buckets_.end() ? nullptr : &*entry;
}

bool Backlog::isEmpty(std::string_view queue) const {
  const auto found = queues_.find(queue);
  return found == queues_.end() || found->second.buckets == 0;
}

std::vector<const Bucket*> Backlog::sample(std::string_view queue, std::size_t most) const {
  std::vector<const Bucket*> some;
  const auto found = queues_.find(queue);
  if (found == queues_.end()) return some;
  const auto takeFrom = [&](const WaitList& list) {
    for (auto next = list.buckets_.begin(); next != list.buckets_.end() && some.size() < most;)
      some.push_back(*next++);
  };
  const auto& lists = found->second.lists;
  for (auto next = lists.begin(); next != lists.end() && some.size() < most; ++next)
    takeFrom(next->second);
  takeFrom(found->second.unjudged);
  takeFrom(found->second.reserved);
  return some;
}

std::vector<const Bucket*> Backlog::withCluster() const {
  std::vector<const Bucket*> some;
  for (auto next = buckets_.rbegin(); next != buckets_.rend() && !next->cluster.empty(); ++next)
    some.push_back(&*next);
  return some;
}

Backlog::Queue& Backlog::queueNamed(const std::string& name) {
  const auto found = queues_.find(name);
  return found != queues_.end() ? found->second
                                : queues_.emplace(name, Queue{{name, 0}, {name, 0}}).first->second;
}

std::vector<std::string> Backlog::queues() const {
  std::vector<std::string> names;
  for (const auto& [name, queue] : queues_) names.push_back(name);
  return names;
}

WaitList& Backlog::makeList(const std::string& queue) {
  const std::uint64_t number = ++lastNumber_;
  return queueNamed(queue).lists.try_emplace(number, queue, number).first->second;
}

void Backlog::dropList(const WaitList& list) {
  assert(list.buckets_.empty());
  const std::uint64_t number = list.number_;
  queueNamed(list.queue_).lists.erase(number);
}

void Backlog::move(const Bucket& bucket, WaitList& list) {
  assert(list.queue_ == bucket.jobClass->queue);
  list.buckets_.insert(bucket.list->buckets_.extract(&bucket));
  ownBucket(bucket).list = &list;
}

void Backlog::rerank(const Bucket& bucket) {
  Standing standing = standingOf_(*bucket.jobClass);
  if (standing.score == bucket.score &&
      standing.priorityClass == classes_.at(bucket.priorityClass).name->first.second)
    return;
  auto node = bucket.list->buckets_.extract(&bucket);
  leaveClass(bucket);
  joinClass(ownBucket(bucket), std::move(standing));
  bucket.list->buckets_.insert(std::move(node));
}

void Backlog::joinClass(Bucket& bucket, Standing standing) {
  const auto [name, added] = classIds_.try_emplace(
      {&queueNamed(bucket.jobClass->queue), std::move(standing.priorityClass)});
  if (added) name->second = PriorityClassId{++lastNumber_};
  ++classes_.try_emplace(name->second, PriorityClass{name}).first->second.buckets;
  bucket.priorityClass = name->second;
  bucket.score = standing.score;
}

void Backlog::leaveClass(const Bucket& bucket) {
  if (--classes_.at(bucket.priorityClass).buckets == 0) emptied_.push_back(bucket.priorityClass);
}

void Backlog::dropEmptyClasses() {
  for (const PriorityClassId id : std::exchange(emptied_, {})) {
    const auto found = classes_.find(id);
    if (found == classes_.end() || found->second.buckets > 0) continue;
    classIds_.erase(found->second.name);
    classes_.erase(found);
  }
}

std::optional<std::vector<const Bucket*>> Backlog::takeNewBuckets() {
  const std::optional<std::set<const Bucket*>> made =
      std::exchange(newBuckets_, std::set<const Bucket*>());
  if (!made) return std::nullopt;
  return std::vector(made->begin(), made->end());
}

}  // namespace ferry
