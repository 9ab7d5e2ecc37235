// The jobs that wait at this gateway, in buckets that one verdict serves.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "gateway/policy/order/queue_positions.h"
#include "schema/job.h"

namespace ferry {

struct Bucket {
  std::string cluster;  // The peer that the jobs came from, or wait at. Empty: neither.
  std::shared_ptr<const JobClass> jobClass;
  PositionSet positions;      // Never empty.
  std::string priorityClass;  // Within its queue.

  [[nodiscard]] QueuePosition head() const { return positions.first(); }
};

// A pointer to a bucket lasts until its last queue position is removed.
// A queue has a priority class for each kind of job that ranks differently. Within a priority
// class, buckets are ordered by the queue position of their first job.
class Backlog {
 public:
  using PriorityClassOf = std::function<std::string(const JobClass&)>;

  explicit Backlog(PriorityClassOf priorityClassOf)
      : priorityClassOf_(std::move(priorityClassOf)) {}

  // Returns the bucket's shared copy of the job class.
  std::shared_ptr<const JobClass> add(const std::string& cluster,
                                      const std::shared_ptr<const JobClass>& jobClass,
                                      QueuePosition position);
  void remove(const std::string& cluster, const JobClass& jobClass, QueuePosition position);

  [[nodiscard]] const Bucket* find(std::string_view cluster, const JobClass& jobClass) const;
  [[nodiscard]] bool isEmpty(std::string_view queue) const {
    const auto classes = classes_.find(queue);
    return classes == classes_.end() || classes->second.empty();
  }
  // The first bucket of each of the queue's priority classes whose name begins with `prefix`.
  [[nodiscard]] std::vector<const Bucket*> firsts(std::string_view queue,
                                                  std::string_view prefix = "") const;
  // The priority class's first bucket whose head stands behind `position`, or null.
  [[nodiscard]] const Bucket* after(std::string_view queue, std::string_view priorityClass,
                                    QueuePosition position) const;
  [[nodiscard]] const Bucket* withHead(std::string_view queue, std::string_view priorityClass,
                                       QueuePosition position) const;

  // For when `priorityClassOf` may give other answers.
  void regroup();

  // The buckets made since the last call, which nobody has judged yet.
  std::vector<const Bucket*> takeNewBuckets();
  // What has happened since the last call.
  struct Traffic {
    bool grew = false;
    std::vector<QueuePosition> left;
  };
  Traffic takeTraffic() { return std::exchange(traffic_, {}); }

 private:
  using Key = std::pair<std::string_view, const JobClass*>;  // Both point into the bucket.
  struct KeyOrder {
    bool operator()(const Key& a, const Key& b) const {
      if (a.first != b.first) return a.first < b.first;
      return a.second != b.second && *a.second < *b.second;
    }
  };

  using PriorityClass = std::map<QueuePosition, const Bucket*>;  // By head. Never empty.

  [[nodiscard]] const PriorityClass* findClass(std::string_view queue,
                                               std::string_view priorityClass) const;

  PriorityClassOf priorityClassOf_;
  std::map<Key, std::unique_ptr<Bucket>, KeyOrder> buckets_;
  std::map<std::string, std::map<std::string, PriorityClass, std::less<>>, std::less<>>
      classes_;  // By queue.
  std::set<const Bucket*> newBuckets_;
  Traffic traffic_;
};

}  // namespace ferry
