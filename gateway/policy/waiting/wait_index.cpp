#include "gateway/policy/waiting/wait_index.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "gateway/policy/placement/plans.h"

namespace ferry {
namespace {

// More than any job has.
constexpr std::uint32_t kMostTasks = std::numeric_limits<std::uint32_t>::max();

// Whether `isMet` is true of all the needs of some route.
template <class Needs, class Predicate>
bool anyRouteHasAll(const Needs& needs, Predicate isMet) {
  for (auto first = needs.begin(); first != needs.end();) {
    const auto end = std::find_if(first, needs.end(),
                                  [&](const auto& need) { return need.route != first->route; });
    if (std::all_of(first, end, isMet)) return true;
    first = end;
  }
  return false;
}

}  // namespace

bool WaitIndex::park(const PlacementInputs& inputs, const Bucket& bucket,
                     std::span<const Route> routes, Backlogged job) {
  const auto former = entries_.find(bucket.list);
  std::span<const Need> known;
  if (former != entries_.end() && former->second.rules == rules_) known = former->second.needs;
  Needs needs;
  for (std::size_t route = 0; route < routes.size() && !ignoresConditions_; ++route) {
    std::optional<WaitCondition> wanted =
        conditionFor(inputs, *bucket.jobClass, routes[route], job);
    if (!wanted) continue;
    Condition& condition = conditionLike(std::move(*wanted));
    needs.push_back({route, &condition});
    // A job that is held back by a limit and by room in turn keeps both conditions. Otherwise each
    // turn would have it judged again.
    std::ranges::copy_if(known, std::back_inserter(needs), [&](const Need& need) {
      return need.route == route && !replaces(*condition.wanted, *need.condition->wanted);
    });
  }
  std::ranges::sort(needs);
  WaitList& list = *entryFor(bucket.jobClass->queue, std::move(needs)).list;
  if (&list == bucket.list) return false;
  backlog_.move(bucket, list);
  return true;
}

WaitIndex::Condition& WaitIndex::conditionLike(WaitCondition wanted) {
  const auto place = conditions_.try_emplace(std::move(wanted)).first;
  place->second.wanted = &place->first;
  return place->second;
}

WaitIndex::Entry& WaitIndex::entryFor(const std::string& queue, Needs needs) {
  const auto [place, added] = current_.try_emplace({queue, std::move(needs)});
  if (!added) return *place->second;
  WaitList& list = backlog_.makeList(queue);
  Entry& entry = entries_[&list] = {&list, place->first.second, rules_};
  for (const Need& need : entry.needs) need.condition->waiters.insert(&entry);
  awake_.insert(&entry);
  return *(place->second = &entry);
}

std::vector<const WaitList*> WaitIndex::wake(const PlacementInputs& inputs) {
  dropUnused();
  ++moment_;
  WaitConditionTest test(inputs);
  for (auto next = conditions_.begin(); next != conditions_.end();) {
    const auto* room = std::get_if<RoomWanted>(&next->first);
    const auto end = room == nullptr ? conditions_.end()
                                     : conditions_.upper_bound(RoomWanted{room->route, kMostTasks});
    const std::optional<std::uint64_t> state =
        room == nullptr ? std::nullopt : test.stateOf(room->route);
    if (!state || std::exchange(testedStates_[room->route], *state) != *state)
      testAll(test, {next, end});
    next = end;
  }
  std::erase_if(awake_, [&](const Entry* entry) { return !isOpen(inputs, *entry->list); });
  std::vector<const WaitList*> open;
  for (const Entry* entry : awake_) {
    if (!entry->list->buckets().empty()) open.push_back(entry->list);
  }
  return open;
}

void WaitIndex::testAll(WaitConditionTest& test, std::ranges::subrange<Conditions::iterator> some) {
  const Condition* previous = nullptr;
  for (auto& [wanted, condition] : some) {
    const bool met =
        (previous == nullptr || previous->met || !isHarder(wanted, *previous->wanted)) &&
        test.isMet(wanted);
    if (met && !condition.met) awake_.insert(condition.waiters.begin(), condition.waiters.end());
    condition.met = met;
    condition.testedAt = moment_;
    previous = &condition;
  }
}

bool WaitIndex::isMet(const PlacementInputs& inputs, Condition& condition) {
  if (!condition.met || std::exchange(condition.testedAt, moment_) == moment_) return condition.met;
  condition.met = WaitConditionTest(inputs).isMet(*condition.wanted);
  // The room that has been taken may come back, and leave the route's state as it was.
  if (const auto* room = std::get_if<RoomWanted>(condition.wanted);
      room != nullptr && !condition.met)
    testedStates_.erase(room->route);
  return condition.met;
}

bool WaitIndex::isOpen(const PlacementInputs& inputs, const WaitList& list) {
  if (ignoresConditions_) return true;
  const auto entry = entries_.find(&list);
  return entry == entries_.end() || anyRouteHasAll(entry->second.needs, [&](const Need& need) {
           return isMet(inputs, *need.condition);
         });
}

bool WaitIndex::isPlannable(const PlacementInputs& inputs, const WaitList& list) {
  const auto entry = entries_.find(&list);
  return entry == entries_.end() || anyRouteHasAll(entry->second.needs, [&](const Need& need) {
           const auto* room = std::get_if<RoomWanted>(need.condition->wanted);
           return room == nullptr ? isMet(inputs, *need.condition)
                                  : inputs.plans.isPlannable(room->route.cluster);
         });
}

std::vector<const WaitList*> WaitIndex::listsOf(const std::string& queue) const {
  std::vector<const WaitList*> lists;
  for (const auto& [list, entry] : entries_) {
    if (list->queue() == queue) lists.push_back(list);
  }
  return lists;
}

void WaitIndex::noteNewRules() {
  ++rules_;
  testedStates_.clear();
  const std::size_t before = stale_.size();
  for (const auto& [key, entry] : std::exchange(current_, {})) {
    entry->retired = true;
    stale_.push_back(entry->list);
  }
  // The keys hold addresses, and the order of the work must not depend on those.
  std::sort(stale_.begin() + static_cast<std::ptrdiff_t>(before), stale_.end(),
            [](const WaitList* a, const WaitList* b) { return a->number() < b->number(); });
  for (auto next = conditions_.begin(); next != conditions_.end();) {
    const auto place = next++;
    if (!std::holds_alternative<LimitWanted>(place->first)) continue;
    Condition* condition = &place->second;
    condition->met = false;
    expired_[condition] = conditions_.extract(place);
  }
  for (const std::string& queue : backlog_.queues()) {
    const WaitList* unjudged = &backlog_.unjudged(queue);
    if (!unjudged->buckets().empty()) stale_.push_back(unjudged);
    const auto& reserved = backlog_.reserved(queue).buckets();
    for (const Bucket* bucket : std::vector(reserved.begin(), reserved.end()))
      backlog_.rerank(*bucket);
  }
}

void WaitIndex::noteOutdated(const WaitList& list) {
  outdated_.push_back(&list);
  const auto entry = entries_.find(&list);
  if (entry != entries_.end() && !std::exchange(entry->second.retired, true))
    current_.erase({list.queue(), entry->second.needs});
}

const Bucket* WaitIndex::firstOf(std::deque<const WaitList*>& lists) {
  while (!lists.empty() && lists.front()->buckets().empty()) lists.pop_front();
  return lists.empty() ? nullptr : *lists.front()->buckets().begin();
}

bool WaitIndex::hasOutdated() { return firstOf(outdated_) != nullptr; }

const Bucket* WaitIndex::nextStale() {
  const Bucket* bucket = firstOf(hasOutdated() ? outdated_ : stale_);
  if (bucket == nullptr) return nullptr;
  const auto entry = entries_.find(bucket->list);
  if (entry == entries_.end() || entry->second.rules != rules_) backlog_.rerank(*bucket);
  return bucket;
}

// This looks at every list, so it waits until they have doubled, or until as many passes have gone
// by as would pay for it.
void WaitIndex::dropUnused() {
  constexpr std::size_t kListsPerPass = 16;
  dropAt_ -= std::min(dropAt_, kListsPerPass);
  if (entries_.size() < dropAt_) return;
  const auto isEmpty = [](const WaitList* list) { return list->buckets().empty(); };
  std::erase_if(stale_, isEmpty);
  std::erase_if(outdated_, isEmpty);
  for (auto next = entries_.begin(); next != entries_.end();) {
    Entry& entry = (next++)->second;
    if (isEmpty(entry.list)) drop(entry);
  }
  std::erase_if(conditions_, [](const auto& one) { return one.second.waiters.empty(); });
  std::erase_if(expired_, [](const auto& one) { return one.first->waiters.empty(); });
  dropAt_ = 2 * entries_.size();
}

void WaitIndex::drop(Entry& entry) {
  const WaitList* list = entry.list;
  for (const Need& need : entry.needs) need.condition->waiters.erase(&entry);
  if (!entry.retired) current_.erase({list->queue(), entry.needs});
  awake_.erase(&entry);
  entries_.erase(list);
  backlog_.dropList(*list);
}

}  // namespace ferry
