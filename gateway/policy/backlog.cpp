#include "gateway/policy/backlog.h"

#include <cassert>

namespace ferry {

std::shared_ptr<const Terms> Backlog::add(const std::string& cluster,
                                          const std::shared_ptr<const Terms>& terms,
                                          Ticket ticket) {
  auto& line = lines_[terms->queue];
  auto entry = buckets_.find({cluster, terms.get()});
  if (entry == buckets_.end()) {
    auto made = std::make_unique<Bucket>(Bucket{.cluster = cluster, .terms = terms});
    const Key key{made->cluster, terms.get()};
    newBuckets_.insert(made.get());
    entry = buckets_.emplace(key, std::move(made)).first;
  } else {
    line.erase(entry->second->head());
  }
  Bucket& bucket = *entry->second;
  bucket.tickets.insert(ticket);
  line[bucket.head()] = &bucket;
  return bucket.terms;
}

void Backlog::remove(const std::string& cluster, const Terms& terms, Ticket ticket) {
  const auto entry = buckets_.find({cluster, &terms});
  assert(entry != buckets_.end());
  Bucket& bucket = *entry->second;
  auto& line = lines_.at(terms.queue);
  line.erase(bucket.head());
  bucket.tickets.erase(ticket);
  if (bucket.tickets.empty()) {
    newBuckets_.erase(&bucket);
    buckets_.erase(entry);
  } else {
    line[bucket.head()] = &bucket;
  }
}

const Bucket* Backlog::find(std::string_view cluster, const Terms& terms) const {
  const auto entry = buckets_.find({cluster, &terms});
  return entry == buckets_.end() ? nullptr : entry->second.get();
}

const Bucket* Backlog::after(std::string_view queue, Ticket ticket) const {
  const auto line = lines_.find(queue);
  if (line == lines_.end()) return nullptr;
  const auto next = line->second.upper_bound(ticket);
  return next == line->second.end() ? nullptr : next->second;
}

const Bucket* Backlog::withHead(std::string_view queue, Ticket ticket) const {
  const auto line = lines_.find(queue);
  if (line == lines_.end()) return nullptr;
  const auto found = line->second.find(ticket);
  return found == line->second.end() ? nullptr : found->second;
}

std::vector<const Bucket*> Backlog::takeNewBuckets() {
  std::vector<const Bucket*> buckets(newBuckets_.begin(), newBuckets_.end());
  newBuckets_.clear();
  return buckets;
}

}  // namespace ferry
