#include "gateway/policy/order/backlog_walk.h"

namespace ferry {

void BacklogWalk::add(const WaitList& list) {
  for (const Bucket* bucket : list.firsts()) {
    Merge& merge = classes_[bucket->priorityClass];
    merge.cursors.push({bucket->key(), &list});
    if (merge.cursors.top().list == &list) merge.first = bucket;
  }
}

std::vector<const Bucket*> BacklogWalk::firsts() const {
  std::vector<const Bucket*> firsts;
  firsts.reserve(classes_.size());
  for (const auto& [id, merge] : classes_) firsts.push_back(merge.first);
  return firsts;
}

const Bucket* BacklogWalk::after(const BucketKey& key, const IsWanted& isWanted) {
  std::priority_queue<Cursor>& cursors = classes_[key.priorityClass].cursors;
  while (!cursors.empty()) {
    const Cursor top = cursors.top();
    const Bucket* next = isWanted(*top.list) ? top.list->after(key) : nullptr;
    if (next != nullptr && next->key() <= top.key) return next;
    cursors.pop();
    if (next != nullptr) cursors.push({next->key(), top.list});
  }
  return nullptr;
}

}  // namespace ferry
