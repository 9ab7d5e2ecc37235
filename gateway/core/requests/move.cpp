#include "gateway/core/requests/move.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "gateway/syntax/words.h"

namespace ferry {
namespace {

template <class Item>
void moveItem(std::vector<Item>& items, std::size_t from, std::size_t to) {
  Item item = std::move(items[from]);
  items.erase(items.begin() + static_cast<std::ptrdiff_t>(from));
  items.insert(items.begin() + static_cast<std::ptrdiff_t>(to), std::move(item));
}

}  // namespace

Move::Move(const ChangeScope& scope, std::string caller, JobKey key, const MoveJob& request)
    : context_(scope.context),
      tables_(scope.tables),
      jobs_(scope.jobs),
      dispatcher_(scope.dispatcher),
      caller_(std::move(caller)),
      byAdmin_(context_.rules().isAdmin(caller_)),
      key_(key),
      request_(request) {
  if (request.position == 0) throw syntax::Error("A position is a whole number from 1");
  const std::vector<WaitingPart> parts = waitingParts(jobs_, key);
  if (parts.empty()) throw syntax::Error("Job has already started");
  job_ = parts.front().job;
  // Such an array starts its elements in the order of their indexes.
  if (const Job* array = jobs_.find({key.id});
      key.index != 0 && array != nullptr && array->elements && array->elements->limit != 0) {
    throw syntax::Error("An element of a job array with a % limit cannot be moved; move the array");
  }
  buildOrder(parts);
  const std::size_t steps = std::min<std::size_t>(request.position, order_.size()) - 1;
  to_ = request.fromTop ? steps : order_.size() - 1 - steps;
}

Move::Place Move::placeOf(const Job& job) { return {positionOf(job).at, job.shift}; }

bool Move::isAnotherUsers(const Job& job) const {
  return !byAdmin_ && job.spec.jobClass->user != caller_;
}

void Move::buildOrder(const std::vector<WaitingPart>& parts) {
  const std::string& queue = job_->spec.jobClass->queue;
  std::map<std::pair<Place, JobId>, std::vector<JobKey>> others;
  for (const auto& [key, job] : jobs_.all()) {
    const bool moves = key == key_ || (key_.index == 0 && key.id == key_.id);
    if (!moves && isWaiting(job) && job.spec.jobClass->queue == queue && !isAnotherUsers(job))
      others[{placeOf(job), key.id}].push_back(key);
  }
  const std::pair own(placeOf(*job_), key_.id);
  for (auto& [where, jobs] : others) {
    if (jobs.size() == 1 && WaitingPart{jobs[0], jobs_.find(jobs[0])}.jobs() == 0) continue;
    if (where <= own) ++from_;
    order_.push_back({where.first, std::move(jobs)});
  }
  Entry moved{own.first};
  for (const WaitingPart& part : parts) {
    if (part.job->spec.jobClass->queue == queue) moved.jobs.push_back(part.key);
  }
  order_.push_back(std::move(moved));
  moveItem(order_, order_.size() - 1, from_);
}

bool Move::passesOthers() const {
  if (byAdmin_) return false;
  if (tables_.capacity.local.load(job_->spec.jobClass->queue).held.jobs > 0) return true;
  const Place first = order_[std::min(from_, to_)].place;
  const Place last = order_[std::max(from_, to_)].place;
  return std::ranges::any_of(jobs_.all(), [&](const auto& entry) {
    const Job& job = entry.second;
    return isAnotherUsers(job) && isWaiting(job) && placeOf(job) >= first && placeOf(job) <= last;
  });
}

// Returns the place for each position of the new order. If the move passes other users' jobs, the
// caller's jobs only swap the places that they already have, so that nobody else waits longer.
// Otherwise the moved job gets a place next to its target, and few other jobs change.
std::vector<Move::Place> Move::newPlaces() const {
  std::vector<Place> places;
  for (const Entry& entry : order_) places.push_back(entry.place);
  if (from_ != to_ && !passesOthers()) {
    places[from_] = places[to_];
    places[from_].second += to_ < from_ ? -1 : 1;
    moveItem(places, from_, to_);
  }
  for (std::size_t i = 1; i < places.size(); ++i)
    places[i] = std::max(places[i], Place(places[i - 1].first, places[i - 1].second + 1));
  return places;
}

// Recalls the placed jobs that the moved job passes. A peer or a back end would start them in the
// old order, whereas from here they are placed again in the new one.
void Move::callBackPassed() {
  if (job_->intent != Intent::Run || job_->gate) return;
  for (std::size_t passed = to_; passed < from_; ++passed) {
    for (const JobKey key : order_[passed].jobs) {
      const Job& job = *jobs_.find(key);
      if (job.placement && (!job_->placement || job_->placement->cluster == job.placement->cluster))
        dispatcher_.callBack(job);
    }
  }
}

Moved Move::apply() {
  const std::vector<Place> places = newPlaces();
  callBackPassed();
  // This comes first, because it may take an element out of its array, and that must happen while
  // the array still has its old place.
  jobs_.rewrite(key_, [&](Job& job) {
    addEvent(job.events, {context_.now().wall, EventKind::Moved, caller_, 0, request_.token});
  });
  moveItem(order_, from_, to_);
  for (std::size_t i = 0; i < order_.size(); ++i) {
    if (i != to_ && order_[i].place == places[i]) continue;
    for (const JobKey key : order_[i].jobs)
      jobs_.rewrite(key, [&](Job& job) { std::tie(job.standsAt, job.shift) = places[i]; });
  }
  return {static_cast<std::uint32_t>(request_.fromTop ? to_ + 1 : order_.size() - to_)};
}

}  // namespace ferry
