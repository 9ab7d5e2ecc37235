// Visits the buckets of several wait lists of one backlog as if they were one list. The backlog may
// change meanwhile, but no list may be dropped.
#pragma once

#include <queue>
#include <unordered_map>

#include "gateway/policy/order/backlog.h"

namespace ferry {

class BacklogWalk {
 public:
  using IsWanted = std::function<bool(const WaitList&)>;

  void add(const WaitList& list);
  // The first bucket of each priority class. Call it before the backlog changes.
  [[nodiscard]] std::vector<const Bucket*> firsts() const;
  // The next bucket of the key's priority class, or null. The keys of one class must not go down
  // from call to call. A list that is not wanted is left out from then on.
  const Bucket* after(const BucketKey& key, const IsWanted& isWanted);

 private:
  // The bucket that a list had next, when it was last looked at.
  struct Cursor {
    BucketKey key;
    const WaitList* list = nullptr;

    bool operator<(const Cursor& other) const { return key > other.key; }
  };
  struct Merge {
    std::priority_queue<Cursor> cursors;
    const Bucket* first = nullptr;
  };

  std::unordered_map<PriorityClassId, Merge> classes_;
};

}  // namespace ferry
