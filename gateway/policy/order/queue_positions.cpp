#include "gateway/policy/order/queue_positions.h"

#include <bit>
#include <iterator>
#include <utility>

namespace ferry {
namespace {

constexpr std::uint64_t kIdsPerWord = 64;

QueuePosition plainPosition(JobId id) { return {.at = id, .job = {id}}; }
bool isPlain(QueuePosition position) { return position == plainPosition(position.at); }
std::uint64_t wordOf(JobId id) { return id.value / kIdsPerWord; }
std::uint64_t bitOf(JobId id) { return std::uint64_t{1} << id.value % kIdsPerWord; }

}  // namespace

void PositionSet::Rest::insert(QueuePosition position) {
  if (!isPlain(position)) {
    size += others.insert(position).second ? 1U : 0U;
  } else if (std::uint64_t& word = plain[wordOf(position.at)]; (word & bitOf(position.at)) == 0) {
    word |= bitOf(position.at);
    ++size;
  }
}

void PositionSet::Rest::erase(QueuePosition position) {
  if (!isPlain(position)) {
    size -= others.erase(position);
  } else if (const auto word = plain.find(wordOf(position.at));
             word != plain.end() && (word->second & bitOf(position.at)) != 0) {
    word->second &= ~bitOf(position.at);
    --size;
    if (word->second == 0) plain.erase(word);
  }
}

std::optional<QueuePosition> PositionSet::Rest::after(QueuePosition position) const {
  std::optional<QueuePosition> next = plainFrom(position.at);
  if (next && *next <= position)
    next = position.at.next() ? plainFrom(position.at.next()) : std::nullopt;
  const auto other = others.upper_bound(position);
  return other != others.end() && (!next || *other < *next) ? *other : next;
}

std::optional<QueuePosition> PositionSet::Rest::before(QueuePosition position) const {
  std::optional<QueuePosition> last = plainUpTo(position.at);
  if (last && *last >= position)
    last = position.at ? plainUpTo({position.at.value - 1}) : std::nullopt;
  const auto other = std::make_reverse_iterator(others.lower_bound(position));
  return other != others.rend() && (!last || *other > *last) ? *other : last;
}

std::optional<QueuePosition> PositionSet::Rest::plainUpTo(JobId id) const {
  for (auto word = std::make_reverse_iterator(plain.upper_bound(wordOf(id))); word != plain.rend();
       ++word) {
    const std::uint64_t above = word->first == wordOf(id) ? ~(bitOf(id) | (bitOf(id) - 1)) : 0;
    if (const std::uint64_t bits = word->second & ~above; bits != 0)
      return plainPosition(
          {(word->first + 1) * kIdsPerWord - 1 - static_cast<unsigned>(std::countl_zero(bits))});
  }
  return std::nullopt;
}

std::optional<QueuePosition> PositionSet::Rest::plainFrom(JobId id) const {
  for (auto word = plain.lower_bound(wordOf(id)); word != plain.end(); ++word) {
    const std::uint64_t bits = word->second & ~(word->first == wordOf(id) ? bitOf(id) - 1 : 0);
    if (bits != 0)
      return plainPosition(
          {word->first * kIdsPerWord + static_cast<unsigned>(std::countr_zero(bits))});
  }
  return std::nullopt;
}

void PositionSet::insert(QueuePosition position) {
  if (empty() || first_ == position) {
    first_ = position;
    return;
  }
  if (position < first_) std::swap(position, first_);
  if (!rest_) rest_ = std::make_unique<Rest>();
  rest_->insert(position);
}

void PositionSet::erase(QueuePosition position) {
  if (first_ == position) position = first_ = after(position).value_or(kNone);
  if (!rest_) return;
  rest_->erase(position);
  if (rest_->size == 0) rest_.reset();
}

bool PositionSet::contains(QueuePosition position) const {
  if (first_ == position || !rest_) return first_ == position;
  return isPlain(position) ? rest_->plainFrom(position.at) == position
                           : rest_->others.contains(position);
}

std::optional<QueuePosition> PositionSet::after(QueuePosition position) const {
  if (!empty() && first_ > position) return first_;
  return rest_ ? rest_->after(position) : std::nullopt;
}

std::optional<QueuePosition> PositionSet::before(QueuePosition position) const {
  if (empty() || first_ >= position) return std::nullopt;
  return rest_ ? rest_->before(position).value_or(first_) : first_;
}

}  // namespace ferry
