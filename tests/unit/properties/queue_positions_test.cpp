// The compact set of queue positions against a plain one.
#include "gateway/policy/order/queue_positions.h"

#include "tests/unit/properties/property.h"

namespace ferry::test {
namespace {

// Close together, on both sides of a word's edge, and at both ends of the ids.
QueuePosition somePosition(Choices& choices) {
  constexpr std::array<std::uint64_t, 4> kBases{0, 62, 126, UINT64_MAX - 3};
  const JobId id{choices.among(kBases) + choices.below(4)};
  if (choices.oneIn(6)) return {.at = id, .arrival = 1 + choices.below(2)};
  QueuePosition position{.at = id, .job = {id}};
  if (choices.oneIn(6)) position.shift = choices.oneIn(2) ? 1 : -1;
  if (choices.oneIn(6)) position.job.index = 1;
  if (choices.oneIn(6)) position.job.id = {choices.below(130)};
  return position;
}

TEST(PositionSet, AreOrderedAsInAPlainSet) {
  forAll([](Choices& choices) {
    PositionSet positions;
    std::set<QueuePosition> model;
    for (int step = 0; step < 100; ++step) {
      const QueuePosition position = somePosition(choices);
      if (choices.oneIn(3)) {
        positions.erase(position);
        model.erase(position);
      } else {
        positions.insert(position);
        model.insert(position);
      }
      require(positions.empty() == model.empty(), "empty() is wrong");
      require(model.empty() || positions.first() == *model.begin(), "first() is wrong");
      const QueuePosition asked = somePosition(choices);
      require(positions.contains(asked) == model.contains(asked), "contains() is wrong");
      const auto next = model.upper_bound(asked);
      require(positions.after(asked) == (next == model.end() ? std::nullopt : std::optional(*next)),
              "after() is wrong");
      const auto last = std::make_reverse_iterator(model.lower_bound(asked));
      require(
          positions.before(asked) == (last == model.rend() ? std::nullopt : std::optional(*last)),
          "before() is wrong");
    }
  });
}

}  // namespace
}  // namespace ferry::test
