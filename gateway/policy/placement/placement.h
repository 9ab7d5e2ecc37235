// Where a job can go now, and what keeps it from everywhere else. The scheduler acts on these
// routes, `bsub` refuses by them and `ferry why` prints them, so the three cannot disagree.
#pragma once

#include <span>
#include <vector>

#include "gateway/policy/hosts/capacity.h"
#include "gateway/policy/placement/refusals.h"
#include "schema/client.h"

namespace ferry {

// One queue of one cluster that a job could go to. It points into the rules and the capacity, so it
// is valid only until those change.
struct Route {
  std::string_view cluster;
  std::string_view queue;
  bool local = false;
  // The preference from -clusters or -m, and then the one from SNDJOBS_TO.
  std::pair<std::uint32_t, std::uint32_t> preference;
  Obstacle obstacle = Obstacle::None;
  Room room;
  bool mayWait = false;            // With NoSlots: the backlog there has room for the job.
  std::optional<Seconds> wakesIn;  // With `mayWait`: the boot time of workers that would run it.
  Mobility mobility = Mobility::Unstated;
  std::uint8_t dataDelay = 0;  // See PeerCache::delayStep().

  // The rest are the details of the obstacle, from which explain() makes a verdict.
  std::optional<LimitBlock> limit;
  const NameList* list = nullptr;
  std::string_view unknownGroup;
  const Verdict* refusal = nullptr;
  std::shared_ptr<const Verdict> ownRefusal;  // Owns `*refusal`, if nothing else does.
  StopCause stopCause = StopCause::None;      // With QueueInactive.
  bool keptForOthers = false;  // With NoSlots: it fits, but a plan or reservation needs the room.
  // With Files: the folder that the peer does not see. Untested: the peer is of 0.2.0, which
  // compares no folders.
  FolderVisibility sight = FolderVisibility::Untested;
};

class Plans;

// Everything that placement depends on.
struct PlacementInputs {
  const Rules& rules;
  const LimitTable& limits;
  const Capacity& capacity;
  const Refusals& refusals;
  const Plans& plans;
  // For a job that is placed: what it uses of the limits there. A recall would free that.
  std::optional<Use> givenUp;
  bool isPlaced = false;  // The job counts in its job group already, wherever it goes.
};

// The routes of one of this cluster's own jobs: first this cluster, and then each SNDJOBS_TO
// target.
std::vector<Route> routesFor(const PlacementInputs& inputs, const JobClass& jobClass);

// For a job that can only run here.
Route routeHere(const PlacementInputs& inputs, const JobClass& jobClass,
                Backlogged job = Backlogged::ReceivedJob);
// The same, but only if no hosts here could ever run the job. It does not look at what is free.
std::optional<Route> routeIfTooBigHere(const PlacementInputs& inputs, const JobClass& jobClass);

// Returns the best route on which the job starts now, once its data is there. Failing that, it
// returns the best on which the job would wake a worker, then the best on which it may wait, and
// otherwise null.
const Route* choose(std::span<const Route> routes);

// For `-n min,max`: the job class with as many tasks as can start on the route now.
JobClass grown(const PlacementInputs& inputs, JobClass jobClass, const Route& route);

// For a job that already waits in a backlog. It closes the routes to peers where a limit would
// probably hold the job too, so that the job is not recalled for nothing.
void closeLimited(const PlacementInputs& inputs, const JobClass& jobClass, std::span<Route> routes);

// A quick test that lets the scheduler skip a queue. If it is false, no job of the queue can be
// placed now, except one that has a reservation.
bool hasRoom(const PlacementInputs& inputs, const QueueConfig& queue);
// Like hasRoom(), but also false if exhausted limits close every route that has room to all jobs.
bool hasRoomWithinLimits(const PlacementInputs& inputs, const QueueConfig& queue);

// The refusal for `bsub`, if none of the routes can ever run the job.
std::optional<Failure> whyHopeless(std::span<const Route> routes, const JobClass& jobClass);

}  // namespace ferry
