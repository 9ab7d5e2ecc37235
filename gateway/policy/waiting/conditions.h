// What must come true before a route can open for a job that it has held back. A condition is
// weaker than the job's real need, so that many unlike jobs share one: if it is not met, none of
// them can take the route, and if it is, each must be judged again.
#pragma once

#include <variant>

#include "gateway/policy/placement/placement.h"

namespace ferry {

// A route, in a form that outlasts the rules and the capacity.
struct RouteName {
  std::string cluster;
  std::string queue;
  bool local = false;
  Backlogged job = Backlogged::OwnJob;

  auto operator<=>(const RouteName&) const = default;
};

// The cluster takes jobs, and a job of this size can start or wait there.
struct RoomWanted {
  RouteName route;
  std::uint32_t tasks = 1;
  Requirement requirement;     // Its `mem`, if it has any, has the amount below.
  std::optional<Seconds> run;  // If this is set, such a run must also be in no plan's way.
  std::int64_t memory = 0;     // Last, so that conditions which differ only in it are neighbours.

  auto operator<=>(const RoomWanted&) const = default;
};

// A limit's counter has this much room. It is valid only until the rules change.
struct LimitWanted {
  CounterKey counter;
  std::uint64_t amount = 0;

  auto operator<=>(const LimitWanted&) const = default;
};

// Something has changed of the route's hosts and abilities or, if `user` is not empty, of what is
// known about that user's folders there.
struct ChangeWanted {
  RouteName route;
  std::string user;
  std::uint64_t digest = 0;  // Of what was so before.

  auto operator<=>(const ChangeWanted&) const = default;
};

using WaitCondition = std::variant<RoomWanted, LimitWanted, ChangeWanted>;

// Nothing if only a change of the rules can open the route. The result is met already if the route
// is open, or if what closes it has no cheap test. The job must have no reservation.
std::optional<WaitCondition> conditionFor(const PlacementInputs& inputs, const JobClass& jobClass,
                                          const Route& route, Backlogged job);

// Whether a job that is known to need `newer` has no more use for `older`.
bool replaces(const WaitCondition& newer, const WaitCondition& older);
// A quick test of whether `harder` cannot be met unless `easier` is.
bool isHarder(const WaitCondition& harder, const WaitCondition& easier);

// Tests conditions. It is valid only until the rules, the capacity or the plans change.
class WaitConditionTest {
 public:
  explicit WaitConditionTest(const PlacementInputs& inputs) : inputs_(inputs) {}

  bool isMet(const WaitCondition& condition);
  // While this stays the same, no RoomWanted of the route comes to be met. Nothing if the route has
  // plans, which also change with the time.
  std::optional<std::uint64_t> stateOf(const RouteName& name);

 private:
  bool isMet(const RoomWanted& wanted);
  const Route& routeNamed(const RouteName& name);

  PlacementInputs inputs_;
  // The last route that was needed. Its obstacle is None if its cluster takes jobs.
  std::optional<RouteName> name_;
  Route route_;
};

}  // namespace ferry
