#include "gateway/policy/order/backlog.h"

#include <cassert>

namespace ferry {

std::shared_ptr<const JobClass> Backlog::add(const std::string& cluster,
                                             const std::shared_ptr<const JobClass>& jobClass,
                                             QueuePosition position) {
  auto entry = buckets_.find({cluster, jobClass.get()});
  if (entry == buckets_.end()) {
    auto made = std::make_unique<Bucket>(Bucket{
        .cluster = cluster, .jobClass = jobClass, .priorityClass = priorityClassOf_(*jobClass)});
    const Key key{made->cluster, jobClass.get()};
    newBuckets_.insert(made.get());
    entry = buckets_.emplace(key, std::move(made)).first;
  }
  Bucket& bucket = *entry->second;
  if (bucket.positions.empty() || position < bucket.head()) {
    PriorityClass& heads = classes_[jobClass->queue][bucket.priorityClass];
    if (!bucket.positions.empty()) heads.erase(bucket.head());
    heads[position] = &bucket;
  }
  bucket.positions.insert(position);
  turnover_.grew = true;
  return bucket.jobClass;
}

void Backlog::remove(const std::string& cluster, const JobClass& jobClass, QueuePosition position) {
  const auto entry = buckets_.find({cluster, &jobClass});
  assert(entry != buckets_.end());
  Bucket& bucket = *entry->second;
  auto& classes = classes_.at(jobClass.queue);
  PriorityClass& heads = classes.at(bucket.priorityClass);
  heads.erase(bucket.head());
  bucket.positions.erase(position);
  turnover_.left.push_back(position);
  if (bucket.positions.empty()) {
    if (heads.empty()) classes.erase(bucket.priorityClass);
    newBuckets_.erase(&bucket);
    buckets_.erase(entry);
  } else {
    heads[bucket.head()] = &bucket;
  }
}

const Bucket* Backlog::find(std::string_view cluster, const JobClass& jobClass) const {
  const auto entry = buckets_.find({cluster, &jobClass});
  return entry == buckets_.end() ? nullptr : entry->second.get();
}

const Backlog::PriorityClass* Backlog::findClass(std::string_view queue,
                                                 std::string_view priorityClass) const {
  const auto classes = classes_.find(queue);
  if (classes == classes_.end()) return nullptr;
  const auto found = classes->second.find(priorityClass);
  return found == classes->second.end() ? nullptr : &found->second;
}

std::vector<const Bucket*> Backlog::firsts(std::string_view queue, std::string_view prefix) const {
  std::vector<const Bucket*> buckets;
  const auto classes = classes_.find(queue);
  if (classes == classes_.end()) return buckets;
  for (auto next = classes->second.lower_bound(prefix);
       next != classes->second.end() && next->first.starts_with(prefix); ++next)
    buckets.push_back(next->second.begin()->second);
  return buckets;
}

const Bucket* Backlog::after(std::string_view queue, std::string_view priorityClass,
                             QueuePosition position) const {
  const PriorityClass* heads = findClass(queue, priorityClass);
  if (heads == nullptr) return nullptr;
  const auto next = heads->upper_bound(position);
  return next == heads->end() ? nullptr : next->second;
}

const Bucket* Backlog::withHead(std::string_view queue, std::string_view priorityClass,
                                QueuePosition position) const {
  const PriorityClass* heads = findClass(queue, priorityClass);
  return heads == nullptr || !heads->contains(position) ? nullptr : heads->at(position);
}

void Backlog::regroup() {
  classes_.clear();
  for (const auto& [key, bucket] : buckets_) {
    bucket->priorityClass = priorityClassOf_(*bucket->jobClass);
    classes_[bucket->jobClass->queue][bucket->priorityClass][bucket->head()] = bucket.get();
  }
}

std::vector<const Bucket*> Backlog::takeNewBuckets() {
  std::vector<const Bucket*> buckets(newBuckets_.begin(), newBuckets_.end());
  newBuckets_.clear();
  return buckets;
}

}  // namespace ferry
