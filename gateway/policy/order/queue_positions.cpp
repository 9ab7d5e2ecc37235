#include "gateway/policy/order/queue_positions.h"

#include <bit>

namespace ferry {
namespace {

constexpr std::uint64_t kIdsPerWord = 64;

QueuePosition plainPosition(JobId id) { return {.at = id, .job = {id}}; }
bool isPlain(QueuePosition position) { return position == plainPosition(position.at); }
std::uint64_t wordOf(JobId id) { return id.value / kIdsPerWord; }
std::uint64_t bitOf(JobId id) { return std::uint64_t{1} << id.value % kIdsPerWord; }

}  // namespace

void PositionSet::insert(QueuePosition position) {
  if (!isPlain(position)) {
    size_ += others_.insert(position).second ? 1U : 0U;
  } else if (std::uint64_t& word = plain_[wordOf(position.at)]; (word & bitOf(position.at)) == 0) {
    word |= bitOf(position.at);
    ++size_;
  }
}

void PositionSet::erase(QueuePosition position) {
  if (!isPlain(position)) {
    size_ -= others_.erase(position);
  } else if (const auto word = plain_.find(wordOf(position.at));
             word != plain_.end() && (word->second & bitOf(position.at)) != 0) {
    word->second &= ~bitOf(position.at);
    --size_;
    if (word->second == 0) plain_.erase(word);
  }
}

bool PositionSet::contains(QueuePosition position) const {
  return isPlain(position) ? plainFrom(position.at) == position : others_.contains(position);
}

QueuePosition PositionSet::first() const {
  const std::optional<QueuePosition> plain = plainFrom({});
  return plain && (others_.empty() || *plain < *others_.begin()) ? *plain : *others_.begin();
}

std::optional<QueuePosition> PositionSet::after(QueuePosition position) const {
  std::optional<QueuePosition> next = plainFrom(position.at);
  if (next && *next <= position)
    next = position.at.next() ? plainFrom(position.at.next()) : std::nullopt;
  const auto other = others_.upper_bound(position);
  return other != others_.end() && (!next || *other < *next) ? *other : next;
}

std::optional<QueuePosition> PositionSet::plainFrom(JobId id) const {
  for (auto word = plain_.lower_bound(wordOf(id)); word != plain_.end(); ++word) {
    const std::uint64_t bits = word->second & ~(word->first == wordOf(id) ? bitOf(id) - 1 : 0);
    if (bits != 0)
      return plainPosition(
          {word->first * kIdsPerWord + static_cast<unsigned>(std::countr_zero(bits))});
  }
  return std::nullopt;
}

}  // namespace ferry
