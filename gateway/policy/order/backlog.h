// Keeps waiting jobs in order. Jobs of one job class share a bucket, so that the scheduler judges
// them once for all, and buckets that wait for the same thing share a wait list, so that it can
// pass over them all at once.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "gateway/policy/order/queue_positions.h"
#include "schema/job.h"

namespace ferry {

// A queue has a priority class for each kind of job whose rank can change by itself, as a user's
// does under fair share. Within a class the order is fixed: by score, and then by queue position.
struct Standing {
  std::string priorityClass;
  std::int64_t score = 0;  // The greatest goes first.
};

// Names one priority class of one queue. An id is not used twice.
enum class PriorityClassId : std::uint64_t {};

// Where a bucket stands among those of its queue.
struct BucketKey {
  PriorityClassId priorityClass{};
  std::int64_t penalty = 0;  // The negated score.
  QueuePosition head;

  auto operator<=>(const BucketKey&) const = default;
};

class WaitList;

struct Bucket {
  // The cluster that the jobs came from or, among jobs that could be recalled, the one that they
  // wait at. It is empty for this cluster's own jobs that are not placed.
  CopyOnWrite<std::string> cluster;
  std::shared_ptr<const JobClass> jobClass;
  PositionSet positions;  // Never empty.
  PriorityClassId priorityClass{};
  std::int64_t score = 0;
  WaitList* list = nullptr;

  [[nodiscard]] QueuePosition head() const { return positions.first(); }
  [[nodiscard]] BucketKey key() const { return {priorityClass, -score, head()}; }
};

// Some of one queue's buckets, in the order of their keys.
class WaitList {
  struct ByKey {
    using is_transparent = void;  // NOLINT(readability-identifier-naming): the standard's name.
    static BucketKey keyOf(const Bucket* bucket) { return bucket->key(); }
    static BucketKey keyOf(const BucketKey& key) { return key; }
    bool operator()(const auto& a, const auto& b) const { return keyOf(a) < keyOf(b); }
  };

 public:
  WaitList(std::string queue, std::uint64_t number) : queue_(std::move(queue)), number_(number) {}

  [[nodiscard]] const std::string& queue() const { return queue_; }
  // Lists are numbered as they are made.
  [[nodiscard]] std::uint64_t number() const { return number_; }
  [[nodiscard]] const std::set<const Bucket*, ByKey>& buckets() const { return buckets_; }
  [[nodiscard]] const Bucket* find(const BucketKey& key) const;
  // The next bucket of the key's priority class, or null.
  [[nodiscard]] const Bucket* after(const BucketKey& key) const;
  // The first bucket of each priority class.
  [[nodiscard]] std::vector<const Bucket*> firsts() const;

 private:
  friend class Backlog;

  std::string queue_;
  std::uint64_t number_;
  std::set<const Bucket*, ByKey> buckets_;
};

// A pointer to a bucket stays valid until the bucket's last job is removed.
class Backlog {
 public:
  using StandingOf = std::function<Standing(const JobClass&)>;

  explicit Backlog(StandingOf standingOf) : standingOf_(std::move(standingOf)) {}

  // Returns the bucket's shared copy of the job class. A new bucket enters its queue's unjudged()
  // list, or its reserved() one if the jobs have a reservation.
  std::shared_ptr<const JobClass> add(const std::string& cluster,
                                      const std::shared_ptr<const JobClass>& jobClass,
                                      QueuePosition position);
  void remove(const std::string& cluster, const JobClass& jobClass, QueuePosition position);

  [[nodiscard]] const Bucket* find(std::string_view cluster, const JobClass& jobClass) const;
  [[nodiscard]] bool isEmpty(std::string_view queue) const;
  // At most `most` of the queue's buckets.
  [[nodiscard]] std::vector<const Bucket*> sample(std::string_view queue, std::size_t most) const;
  // The buckets whose `cluster` is not empty.
  [[nodiscard]] std::vector<const Bucket*> withCluster() const;

  // Each queue always has these two lists.
  WaitList& unjudged(const std::string& queue) { return queueNamed(queue).unjudged; }
  WaitList& reserved(const std::string& queue) { return queueNamed(queue).reserved; }
  [[nodiscard]] std::vector<std::string> queues() const;
  // Makes a further list, which lasts until it is dropped. It must be empty by then.
  WaitList& makeList(const std::string& queue);
  void dropList(const WaitList& list);
  // Moves a bucket to a list of its queue.
  void move(const Bucket& bucket, WaitList& list);
  // Asks for the bucket's standing again, which a new configuration may have changed.
  void rerank(const Bucket& bucket);

  // Forgets the priority classes that have no bucket left. Until then they keep their ids.
  void dropEmptyClasses();

  // The buckets made since the last call, which nobody has judged yet. Nothing if there are so many
  // that they were not recorded.
  std::optional<std::vector<const Bucket*>> takeNewBuckets();
  // Whether any job has been added since the last takeTurnover(), and which jobs have been removed.
  struct Turnover {
    bool grew = false;
    std::vector<QueuePosition> left;
  };
  Turnover takeTurnover() { return std::exchange(turnover_, {}); }

 private:
  using Key = std::pair<std::string_view, const JobClass*>;  // The cluster comes first.
  struct KeyOrder {
    using is_transparent = void;  // NOLINT(readability-identifier-naming): the standard's name.
    static Key keyOf(const Bucket& bucket) { return {bucket.cluster, bucket.jobClass.get()}; }
    static Key keyOf(const Key& key) { return key; }
    static bool isBefore(const Key& a, const Key& b) {
      if (a.first != b.first) return a.first < b.first;
      return a.second != b.second && *a.second < *b.second;
    }
    bool operator()(const auto& a, const auto& b) const { return isBefore(keyOf(a), keyOf(b)); }
  };

  struct Queue {
    WaitList unjudged;
    WaitList reserved;
    std::map<std::uint64_t, WaitList> lists;  // By number.
    std::size_t buckets = 0;
  };
  using ClassIds = std::map<std::pair<const Queue*, std::string>, PriorityClassId>;
  struct PriorityClass {
    ClassIds::iterator name;
    std::size_t buckets = 0;
  };

  Queue& queueNamed(const std::string& name);
  // The bucket must be in no list meanwhile.
  void joinClass(Bucket& bucket, Standing standing);
  void leaveClass(const Bucket& bucket);

  StandingOf standingOf_;
  std::set<Bucket, KeyOrder> buckets_;
  std::map<std::string, Queue, std::less<>> queues_;
  ClassIds classIds_;
  std::unordered_map<PriorityClassId, PriorityClass> classes_;
  std::vector<PriorityClassId> emptied_;
  std::uint64_t lastNumber_ = 0;  // Of a class or a list.
  std::optional<std::set<const Bucket*>> newBuckets_{std::in_place};
  Turnover turnover_;
};

}  // namespace ferry
