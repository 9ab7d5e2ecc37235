// The compact set of tickets against a plain one.
#include "gateway/policy/order/tickets.h"

#include "tests/unit/properties/property.h"

namespace ferry::test {
namespace {

// Close together, on both sides of a word's edge, and at both ends of the ids.
Ticket someTicket(Choices& choices) {
  constexpr std::array<std::uint64_t, 4> kBases{0, 62, 126, UINT64_MAX - 3};
  const JobId id{choices.among(kBases) + choices.below(4)};
  if (choices.oneIn(6)) return {.at = id, .arrival = 1 + choices.below(2)};
  Ticket ticket{.at = id, .job = {id}};
  if (choices.oneIn(6)) ticket.shift = choices.oneIn(2) ? 1 : -1;
  if (choices.oneIn(6)) ticket.job.index = 1;
  if (choices.oneIn(6)) ticket.job.id = {choices.below(130)};
  return ticket;
}

TEST(Tickets, AreOrderedAsInAPlainSet) {
  forAll([](Choices& choices) {
    Tickets tickets;
    std::set<Ticket> model;
    for (int step = 0; step < 100; ++step) {
      const Ticket ticket = someTicket(choices);
      if (choices.oneIn(3)) {
        tickets.erase(ticket);
        model.erase(ticket);
      } else {
        tickets.insert(ticket);
        model.insert(ticket);
      }
      require(tickets.empty() == model.empty(), "empty() is wrong");
      require(model.empty() || tickets.first() == *model.begin(), "first() is wrong");
      const Ticket asked = someTicket(choices);
      require(tickets.contains(asked) == model.contains(asked), "contains() is wrong");
      const auto next = model.upper_bound(asked);
      require(tickets.after(asked) == (next == model.end() ? std::nullopt : std::optional(*next)),
              "after() is wrong");
    }
  });
}

}  // namespace
}  // namespace ferry::test
