#include "gateway/policy/order/backlog.h"

#include <cassert>

namespace ferry {

std::shared_ptr<const Terms> Backlog::add(const std::string& cluster,
                                          const std::shared_ptr<const Terms>& terms,
                                          Ticket ticket) {
  auto entry = buckets_.find({cluster, terms.get()});
  if (entry == buckets_.end()) {
    auto made = std::make_unique<Bucket>(
        Bucket{.cluster = cluster, .terms = terms, .line = lineOf_(*terms)});
    const Key key{made->cluster, terms.get()};
    newBuckets_.insert(made.get());
    entry = buckets_.emplace(key, std::move(made)).first;
  }
  Bucket& bucket = *entry->second;
  if (bucket.tickets.empty() || ticket < bucket.head()) {
    Line& line = lines_[terms->queue][bucket.line];
    if (!bucket.tickets.empty()) line.erase(bucket.head());
    line[ticket] = &bucket;
  }
  bucket.tickets.insert(ticket);
  traffic_.grew = true;
  return bucket.terms;
}

void Backlog::remove(const std::string& cluster, const Terms& terms, Ticket ticket) {
  const auto entry = buckets_.find({cluster, &terms});
  assert(entry != buckets_.end());
  Bucket& bucket = *entry->second;
  auto& lines = lines_.at(terms.queue);
  Line& line = lines.at(bucket.line);
  line.erase(bucket.head());
  bucket.tickets.erase(ticket);
  traffic_.left.push_back(ticket);
  if (bucket.tickets.empty()) {
    if (line.empty()) lines.erase(bucket.line);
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

const Backlog::Line* Backlog::findLine(std::string_view queue, std::string_view line) const {
  const auto lines = lines_.find(queue);
  if (lines == lines_.end()) return nullptr;
  const auto found = lines->second.find(line);
  return found == lines->second.end() ? nullptr : &found->second;
}

std::vector<const Bucket*> Backlog::firsts(std::string_view queue, std::string_view prefix) const {
  std::vector<const Bucket*> buckets;
  const auto lines = lines_.find(queue);
  if (lines == lines_.end()) return buckets;
  for (auto line = lines->second.lower_bound(prefix);
       line != lines->second.end() && line->first.starts_with(prefix); ++line)
    buckets.push_back(line->second.begin()->second);
  return buckets;
}

const Bucket* Backlog::after(std::string_view queue, std::string_view line, Ticket ticket) const {
  const Line* heads = findLine(queue, line);
  if (heads == nullptr) return nullptr;
  const auto next = heads->upper_bound(ticket);
  return next == heads->end() ? nullptr : next->second;
}

const Bucket* Backlog::withHead(std::string_view queue, std::string_view line,
                                Ticket ticket) const {
  const Line* heads = findLine(queue, line);
  return heads == nullptr || !heads->contains(ticket) ? nullptr : heads->at(ticket);
}

void Backlog::formLines() {
  lines_.clear();
  for (const auto& [key, bucket] : buckets_) {
    bucket->line = lineOf_(*bucket->terms);
    lines_[bucket->terms->queue][bucket->line][bucket->head()] = bucket.get();
  }
}

std::vector<const Bucket*> Backlog::takeNewBuckets() {
  std::vector<const Bucket*> buckets(newBuckets_.begin(), newBuckets_.end());
  newBuckets_.clear();
  return buckets;
}

}  // namespace ferry
