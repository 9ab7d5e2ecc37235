// Sorts a backlog's buckets into wait lists by the conditions that hold them back, and finds the
// lists that a change may have helped. Its cost follows the number of conditions, which is small,
// and not the number of jobs.
#pragma once

#include <deque>
#include <ranges>
#include <unordered_map>

#include "gateway/policy/order/backlog.h"
#include "gateway/policy/waiting/conditions.h"

namespace ferry {

// A list is *open* if, for one of its routes, every condition is met. The backlog's own unjudged
// and reserved lists are always open.
class WaitIndex {
 public:
  explicit WaitIndex(Backlog& backlog) : backlog_(backlog) {}

  [[nodiscard]] Backlog& backlog() { return backlog_; }
  // Each queue then has one list, which is always open. Call it before any bucket is parked.
  void ignoreConditions() { ignoresConditions_ = true; }

  // Moves the bucket to the list for these routes, which have just been judged for it. Returns
  // whether that is another list.
  bool park(const PlacementInputs& inputs, const Bucket& bucket, std::span<const Route> routes,
            Backlogged job);

  // Begins a pass: tests the conditions that a change may have met, and returns the lists that are
  // open. No list is dropped until the next call.
  std::vector<const WaitList*> wake(const PlacementInputs& inputs);
  // During a pass, room is only ever taken. Call this each time, so that isOpen() tests again.
  void noteRoomTaken() { ++moment_; }
  bool isOpen(const PlacementInputs& inputs, const WaitList& list);
  // Whether a job of the list might get a plan, for which it needs everything but room.
  bool isPlannable(const PlacementInputs& inputs, const WaitList& list);
  // The queue's lists that have conditions.
  [[nodiscard]] std::vector<const WaitList*> listsOf(const std::string& queue) const;

  // Conditions say nothing about new rules, so every bucket becomes stale and must be parked again.
  // Until it is, it is still woken by room, but not by a limit.
  void noteNewRules();
  // Makes the list's buckets stale, and puts them before all others.
  void noteOutdated(const WaitList& list);
  // Whether buckets of such a list are left.
  [[nodiscard]] bool hasOutdated();
  // A stale bucket, or null. The caller must park it.
  const Bucket* nextStale();

 private:
  struct Entry;
  struct Condition {
    const WaitCondition* wanted = nullptr;
    bool met = true;
    std::uint64_t testedAt = 0;
    std::set<Entry*> waiters;
  };
  // A condition of the route with that index.
  struct Need {
    std::size_t route = 0;
    Condition* condition = nullptr;

    auto operator<=>(const Need&) const = default;
  };
  using Needs = std::vector<Need>;  // Sorted.
  using Conditions = std::map<WaitCondition, Condition>;
  struct Entry {
    WaitList* list = nullptr;
    Needs needs;
    std::uint64_t rules = 0;  // The value of `rules_` when it was made.
    bool retired = false;     // It takes no more buckets.
  };

  Condition& conditionLike(WaitCondition wanted);
  Entry& entryFor(const std::string& queue, Needs needs);
  void drop(Entry& entry);
  void dropUnused();
  void testAll(WaitConditionTest& test, std::ranges::subrange<Conditions::iterator> some);
  bool isMet(const PlacementInputs& inputs, Condition& condition);
  static const Bucket* firstOf(std::deque<const WaitList*>& lists);

  Backlog& backlog_;
  Conditions conditions_;
  // The state of each route when all its conditions were last tested.
  std::map<RouteName, std::uint64_t> testedStates_;
  // The limits of former rules, which are never met again.
  std::map<Condition*, Conditions::node_type> expired_;
  std::unordered_map<const WaitList*, Entry> entries_;
  std::map<std::pair<std::string, Needs>, Entry*> current_;  // Those that are not retired.
  // A list that is not here has, for each route, a condition whose `met` is false.
  std::set<Entry*> awake_;
  std::deque<const WaitList*> outdated_;
  std::deque<const WaitList*> stale_;
  std::uint64_t rules_ = 0;
  std::uint64_t moment_ = 1;
  std::size_t dropAt_ = 0;
  bool ignoresConditions_ = false;
};

}  // namespace ferry
