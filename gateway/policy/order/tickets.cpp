#include "gateway/policy/order/tickets.h"

#include <bit>

namespace ferry {
namespace {

constexpr std::uint64_t kIdsPerWord = 64;

Ticket plainTicket(JobId id) { return {.at = id, .job = {id}}; }
bool isPlain(Ticket ticket) { return ticket == plainTicket(ticket.at); }
std::uint64_t wordOf(JobId id) { return id.value / kIdsPerWord; }
std::uint64_t bitOf(JobId id) { return std::uint64_t{1} << id.value % kIdsPerWord; }

}  // namespace

void Tickets::insert(Ticket ticket) {
  if (!isPlain(ticket)) {
    size_ += others_.insert(ticket).second ? 1U : 0U;
  } else if (std::uint64_t& word = plain_[wordOf(ticket.at)]; (word & bitOf(ticket.at)) == 0) {
    word |= bitOf(ticket.at);
    ++size_;
  }
}

void Tickets::erase(Ticket ticket) {
  if (!isPlain(ticket)) {
    size_ -= others_.erase(ticket);
  } else if (const auto word = plain_.find(wordOf(ticket.at));
             word != plain_.end() && (word->second & bitOf(ticket.at)) != 0) {
    word->second &= ~bitOf(ticket.at);
    --size_;
    if (word->second == 0) plain_.erase(word);
  }
}

bool Tickets::contains(Ticket ticket) const {
  return isPlain(ticket) ? plainFrom(ticket.at) == ticket : others_.contains(ticket);
}

Ticket Tickets::first() const {
  const std::optional<Ticket> plain = plainFrom({});
  return plain && (others_.empty() || *plain < *others_.begin()) ? *plain : *others_.begin();
}

std::optional<Ticket> Tickets::after(Ticket ticket) const {
  std::optional<Ticket> next = plainFrom(ticket.at);
  if (next && *next <= ticket) next = ticket.at.next() ? plainFrom(ticket.at.next()) : std::nullopt;
  const auto other = others_.upper_bound(ticket);
  return other != others_.end() && (!next || *other < *next) ? *other : next;
}

std::optional<Ticket> Tickets::plainFrom(JobId id) const {
  for (auto word = plain_.lower_bound(wordOf(id)); word != plain_.end(); ++word) {
    const std::uint64_t bits = word->second & ~(word->first == wordOf(id) ? bitOf(id) - 1 : 0);
    if (bits != 0)
      return plainTicket(
          {word->first * kIdsPerWord + static_cast<unsigned>(std::countr_zero(bits))});
  }
  return std::nullopt;
}

}  // namespace ferry
