// Where a job can go now, and what keeps it from everywhere else. The scheduler acts on these
// routes, `bsub` refuses by them and `ferry why` prints them, so the three cannot disagree.
#pragma once

#include <span>
#include <vector>

#include "gateway/policy/hosts/capacity.h"
#include "gateway/policy/placement/refusals.h"
#include "schema/client.h"

namespace ferry {

// One candidate for a job. It points into the rules, so it lasts only while nothing changes.
struct Route {
  std::string_view cluster;
  std::string_view queue;
  bool local = false;
  std::pair<std::uint32_t, std::uint32_t>
      preference;  // From -clusters or -m, then from SNDJOBS_TO.
  Obstacle obstacle = Obstacle::None;
  Room room;
  bool mayWait = false;            // With NoSlots: the backlog there has room for the job.
  std::optional<Seconds> wakesIn;  // With `mayWait`: sleeping workers there would run it.
  Mobility mobility = Mobility::Unstated;

  // What the obstacle is made of.
  std::optional<LimitBlock> limit;
  const NameList* list = nullptr;
  std::string_view unknownGroup;
  const Verdict* refusal = nullptr;
  std::shared_ptr<const Verdict> ownRefusal;  // What `refusal` points to, if nobody else has it.
  StopCause stopCause = StopCause::None;      // With QueueInactive.
  bool keptForOthers = false;  // With NoSlots: it fits, but a plan or reservation needs the room.
  Sight sight = Sight::Untested;  // With Files. Untested: the peer's release compares no folders.
};

class Plans;

// Everything that placement depends on.
struct PlacementInputs {
  const Rules& rules;
  const LimitTable& limits;
  const Capacity& capacity;
  const Refusals& refusals;
  const Plans& plans;
  // What the job uses of the limits where it waits now. It would give that up by leaving.
  std::optional<Use> givenUp;
};

// For one of this cluster's own jobs: this cluster, then each SNDJOBS_TO target.
std::vector<Route> routesFor(const PlacementInputs& inputs, const JobClass& jobClass);

// For a job that can only run here.
Route routeHere(const PlacementInputs& inputs, const JobClass& jobClass,
                Backlogged job = Backlogged::HeldJob);

// The best route on which the job starts now; else the best on which it wakes a worker; else the
// best on which it may wait; else null.
const Route* choose(std::span<const Route> routes);

// For `-n min,max`: the job class with as many tasks as can start on the route now.
JobClass grown(const PlacementInputs& inputs, JobClass jobClass, const Route& route);

// For a job that already waits at a peer: closes the routes where a limit would hold it too.
void closeLimited(const PlacementInputs& inputs, const JobClass& jobClass, std::span<Route> routes);

// False if no job of the queue could be placed now, whatever its job class, but for a reservation.
bool hasRoom(const PlacementInputs& inputs, const QueueConfig& queue);
// The same, and also false if limits close every route that has room. That is for the jobs of one
// user, or of all if `user` is empty.
bool hasRoomWithinLimits(const PlacementInputs& inputs, const QueueConfig& queue,
                         std::string_view user);

// The refusal for `bsub`, if none of the routes can ever run the job.
std::optional<Failure> whyHopeless(std::span<const Route> routes, const JobClass& jobClass);

}  // namespace ferry
