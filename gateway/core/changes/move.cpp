#include "gateway/core/changes/move.h"

#include <algorithm>
#include <limits>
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

bool Move::isMoved(JobKey key) const {
  return key == key_ || (key_.index == 0 && key.id == key_.id);
}

PositionSet Move::callersLine() const {
  PositionSet line;
  JobIndex::Cursor ids(jobs_.index());
  ids.addUser(caller_);
  for (JobId id = ids.from({}); id; id = ids.from(id.next())) {
    for (const Job* job = jobs_.from(id); job != nullptr && job->id == id;
         job = jobs_.after(job->key())) {
      if (isWaiting(*job) && job->spec.jobClass->queue == job_->spec.jobClass->queue)
        line.insert(positionOf(*job));
    }
  }
  return line;
}

// Returns the next entry in that direction. It leaves out the moved job, and an array that has no
// waiting element at its own place.
std::optional<Move::Entry> Move::readEntry(const PositionSet& line, bool forward) {
  const auto next = [&] { return forward ? line.after(read_) : line.before(read_); };
  for (std::optional<QueuePosition> at = next(); at;) {
    Entry entry{{at->at, at->shift}, at->job.id};
    for (; at && Place(at->at, at->shift) == entry.place && at->job.id == entry.id; at = next()) {
      read_ = *at;
      if (!isMoved(at->job)) entry.jobs.push_back(at->job);
    }
    const auto waits = [&](JobKey key) { return WaitingPart{key, jobs_.find(key)}.jobs() > 0; };
    if (std::ranges::any_of(entry.jobs, waits)) return entry;
  }
  return std::nullopt;
}

void Move::buildOrder(const std::vector<WaitingPart>& parts) {
  const std::string& queue = job_->spec.jobClass->queue;
  const PositionSet callers = byAdmin_ ? PositionSet() : callersLine();
  const PositionSet& line = byAdmin_ ? jobs_.index().waiting().at(queue) : callers;
  const bool forward = request_.fromTop || !byAdmin_;
  if (!forward) read_.at = {std::numeric_limits<std::uint64_t>::max()};
  while (!byAdmin_ || order_.size() < request_.position) {
    std::optional<Entry> entry = readEntry(line, forward);
    if (!entry) break;
    order_.push_back(std::move(*entry));
  }
  if (!forward) std::ranges::reverse(order_);
  Entry moved{placeOf(*job_), key_.id};
  for (const WaitingPart& part : parts) {
    if (part.job->spec.jobClass->queue == queue) moved.jobs.push_back(part.key);
  }
  const auto behind = std::ranges::find_if(order_, [&](const Entry& entry) {
    return std::tie(entry.place, entry.id) > std::tie(moved.place, moved.id);
  });
  from_ = static_cast<std::size_t>(behind - order_.begin());
  order_.insert(behind, std::move(moved));
}

bool Move::passesOthers() const {
  if (byAdmin_) return false;
  if (tables_.capacity.local.load(job_->spec.jobClass->queue).held.jobs > 0) return true;
  const Place first = order_[std::min(from_, to_)].place;
  const Place last = order_[std::max(from_, to_)].place;
  for (const auto& [queue, line] : jobs_.index().waiting()) {
    for (auto at = line.after({.at = first.first, .shift = first.second});
         at && Place(at->at, at->shift) <= last; at = line.after(*at)) {
      if (isAnotherUsers(*jobs_.find(at->job))) return true;
    }
  }
  return false;
}

// Returns the place for each position of the new order. If the move passes other users' jobs, the
// caller's jobs only swap the places that they already have, so that nobody else waits longer.
// Otherwise the moved job gets a place next to its target, and few other jobs change.
std::vector<Move::Place> Move::newPlaces() {
  std::vector<Place> places;
  for (const Entry& entry : order_) places.push_back(entry.place);
  if (from_ != to_ && !passesOthers()) {
    places[from_] = places[to_];
    places[from_].second += to_ < from_ ? -1 : 1;
    moveItem(places, from_, to_);
  }
  const auto behind = [](Place place) { return Place(place.first, place.second + 1); };
  for (std::size_t i = 1; i < places.size(); ++i)
    places[i] = std::max(places[i], behind(places[i - 1]));
  // Jobs beyond those that were read may have to make way too.
  while (byAdmin_ && request_.fromTop) {
    std::optional<Entry> entry =
        readEntry(jobs_.index().waiting().at(job_->spec.jobClass->queue), true);
    if (!entry || entry->place > places.back()) break;
    order_.push_back(std::move(*entry));
    places.push_back(behind(places.back()));
  }
  return places;
}

// The placed jobs that the moved job passes on its way to the front.
std::vector<const Job*> Move::passedJobs() const {
  std::vector<const Job*> passed;
  if (to_ >= from_) return passed;
  if (!byAdmin_) {
    for (std::size_t i = to_; i < from_; ++i) {
      for (const JobKey key : order_[i].jobs) passed.push_back(jobs_.find(key));
    }
    std::erase_if(passed, [](const Job* job) { return !job->placement; });
    return passed;
  }
  const auto rankOf = [&](std::size_t i) { return std::pair(order_[i].place, order_[i].id); };
  for (const Job* job : jobs_.placedAt()) {
    const std::pair rank(placeOf(*job), job->id);
    if (rank >= rankOf(to_) && rank <= rankOf(from_) && isWaiting(*job) && !isMoved(job->key()) &&
        job->spec.jobClass->queue == job_->spec.jobClass->queue)
      passed.push_back(job);
  }
  return passed;
}

// Recalls the placed jobs that the moved job passes. A peer or a back end would start them in the
// old order, whereas from here they are placed again in the new one.
void Move::callBackPassed() {
  if (job_->intent != Intent::Run || job_->gate) return;
  for (const Job* job : passedJobs()) {
    if (!job_->placement || job_->placement->cluster == job->placement->cluster)
      dispatcher_.callBack(*job);
  }
}

Moved Move::apply() {
  const std::vector<Place> places = newPlaces();
  callBackPassed();
  // This comes first, because it may take an element out of its array, and that must happen while
  // the array still has its old place.
  jobs_.rewrite(key_, [&](Job& job) {
    addEvent(job.events.edit(),
             {context_.now().wall, EventKind::Moved, caller_, 0, request_.token});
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
