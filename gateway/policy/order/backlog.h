// Keeps waiting jobs in order. Jobs of one job class share a bucket, so that the scheduler judges
// them once for all.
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
  // The cluster that the jobs came from or, among jobs that could be recalled, the one that they
  // wait at. It is empty for this cluster's own jobs that are not placed.
  std::string cluster;
  std::shared_ptr<const JobClass> jobClass;
  PositionSet positions;      // Never empty.
  std::string priorityClass;  // See priorityClassOf().

  [[nodiscard]] QueuePosition head() const { return positions.first(); }
};

// A queue has a priority class for each kind of job that ranks differently. Within a priority
// class, buckets are ordered by the queue position of their first job, the *head*. A pointer to a
// bucket stays valid until the bucket's last job is removed.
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

  // Sorts the buckets into priority classes again. Call it when `priorityClassOf` may give
  // different answers, as after a new configuration.
  void regroup();

  // The buckets made since the last call, which nobody has judged yet.
  std::vector<const Bucket*> takeNewBuckets();
  // Whether any job has been added since the last takeTurnover(), and which jobs have been removed.
  struct Turnover {
    bool grew = false;
    std::vector<QueuePosition> left;
  };
  Turnover takeTurnover() { return std::exchange(turnover_, {}); }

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
  // By queue, and then by name.
  std::map<std::string, std::map<std::string, PriorityClass, std::less<>>, std::less<>> classes_;
  std::set<const Bucket*> newBuckets_;
  Turnover turnover_;
};

}  // namespace ferry
