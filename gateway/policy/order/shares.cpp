#include "gateway/policy/order/shares.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "gateway/config/parse/values.h"

namespace ferry {
namespace {

using Hours = std::chrono::duration<double, std::ratio<3600>>;

// Keeps a priority finite when every factor is 0.
constexpr double kLeastDivisor = 0.01;
// Groups that share subgroups can expand into a vast tree, so a listing stops after this many.
constexpr std::size_t kMostNamedRows = 10'000;
constexpr std::size_t kPastUsesInTurn = 200;
// Whatever a peer reports, the sums stay within what the store takes.
constexpr double kMostMillis = 4e12;

Millis bounded(double millis) { return Millis(std::llround(std::clamp(millis, 0.0, kMostMillis))); }
double millisIn(Millis time) { return static_cast<double>(time.count()); }

void decay(PastUse& use, const ShareFactors& factors, WallTime now) {
  if (now <= use.asOf) return;
  const double left = factors.historyHours == 0
                          ? 0
                          : std::pow(0.1, Hours(now - use.asOf).count() / factors.historyHours);
  use.cpuTime = bounded(millisIn(use.cpuTime) * left);
  use.runTime = bounded(millisIn(use.runTime) * left);
  use.asOf = now;
}

void merge(PastUse& sum, PastUse more, const ShareFactors& factors) {
  decay(sum, factors, more.asOf);
  decay(more, factors, sum.asOf);
  sum.cpuTime = bounded(millisIn(sum.cpuTime + more.cpuTime));
  sum.runTime = bounded(millisIn(sum.runTime + more.runTime));
}

double priorityOf(const ShareRow& row, const ShareFactors& factors) {
  const double divisor =
      Hours(row.cpuTime).count() * factors.cpuTime + Hours(row.runTime).count() * factors.runTime +
      static_cast<double>(1 + row.slots) * factors.slots +
      static_cast<double>(row.forwardedSlots) * factors.forwardedSlots.value_or(factors.slots);
  return row.shares / std::max(divisor, kLeastDivisor);
}

bool isUncharged(const ShareUse& job, const QueueConfig& owner) {
  return job.forwarded && owner.policy.factors.forwardedSlots == 0.0;
}

std::uint64_t secondsOf(WallTime time) {
  return static_cast<std::uint64_t>(std::chrono::floor<Seconds>(time.time_since_epoch()).count());
}

}  // namespace

ShareTable::Holder& ShareTable::holderAt(const Names& path) const {
  const auto [holder, added] = holders_.try_emplace(path);
  if (const auto former = formerHolders_.find(path); added && former != formerHolders_.end())
    holder->second.formerPast = &former->second.past;
  return holder->second;
}

ShareRow ShareTable::rowOf(const Holder& holder, const ShareFactors& factors, WallTime now) const {
  PastUse used = isBehind() && holder.formerPast != nullptr ? *holder.formerPast : holder.past;
  decay(used, factors, now);
  const Seconds running(
      static_cast<std::int64_t>(holder.runningSlots * secondsOf(now) - holder.slotsTimesStart));
  const double runningMillis = std::chrono::duration<double, std::milli>(running).count();
  return {.shares = holder.shares,
          .slots = holder.slots,
          .forwardedSlots = holder.forwardedSlots,
          .cpuTime = used.cpuTime,
          .runTime = bounded(millisIn(used.runTime) + std::max(runningMillis, 0.0))};
}

const QueueConfig* ShareTable::ownerOf(std::string_view queue) const {
  const QueueConfig* found = rules_.config->findQueue(queue);
  const QueueConfig* leader = found == nullptr ? nullptr : &rules_.config->leaderOf(*found);
  return leader == nullptr || leader->policy.shares.empty() ? nullptr : leader;
}

// Finds the entry of `shares` that the user falls under. The best is one that leads to the job's -G
// group, then the user's own, then that of the first of their groups, and last the entry for all
// other users.
const Share* ShareTable::entryFor(const std::vector<Share>& shares, const std::string& user,
                                  const std::string& group) const {
  const Config& config = *rules_.config;
  const std::function<bool(std::string_view, std::set<std::string_view>&)> leadsToGroup =
      [&](std::string_view name, std::set<std::string_view>& seen) {
        name = conf::withoutSlash(name);
        const auto inner = config.userGroups.find(name);
        if (name == group) return true;
        return inner != config.userGroups.end() && seen.insert(name).second &&
               std::ranges::any_of(inner->second.members.included, [&](const std::string& member) {
                 return leadsToGroup(member, seen);
               });
      };
  const std::vector<std::string>& names = rules_.membership().namesOver(user);
  const auto fitOf = [&](const Share& share) {
    if (share.holder >= Share::For::EachOther) return share.holder == Share::For::EachOther ? 2 : 1;
    if (std::ranges::find(names, conf::withoutSlash(share.name)) == names.end() ||
        !rules_.matches(share.name, user).yes())
      return 0;
    if (std::set<std::string_view> seen; !group.empty() && leadsToGroup(share.name, seen)) return 5;
    return share.name == user ? 4 : 3;
  };
  const auto best = std::ranges::max_element(shares, {}, fitOf);
  return best == shares.end() || fitOf(*best) == 0 ? nullptr : &*best;
}

// A group's shares can name only groups that are defined before it, so the tree has no cycles.
const std::vector<Share>* ShareTable::sharesWithin(const Share& share) const {
  const auto group = rules_.config->userGroups.find(conf::withoutSlash(share.name));
  return share.holder != Share::For::Name || group == rules_.config->userGroups.end()
             ? nullptr
             : &group->second.shares;
}

const std::vector<ShareTable::Holder*>& ShareTable::holdersOf(const QueueConfig& owner,
                                                              const std::string& user,
                                                              const std::string& group) const {
  const auto [entry, added] = paths_.try_emplace({owner.name, user, group});
  Names path{owner.name};
  for (const std::vector<Share>* shares = &owner.policy.shares; added && shares != nullptr;) {
    const Share* share = entryFor(*shares, user, group);
    if (share == nullptr) break;
    const bool alone =
        share->holder == Share::For::EachMember || share->holder == Share::For::EachOther;
    path.emplace_back(alone ? user : conf::withoutSlash(share->name));
    Holder& holder = holderAt(path);
    holder.shares = share->shares;
    entry->second.push_back(&holder);
    shares = sharesWithin(*share);
  }
  return entry->second;
}

void ShareTable::addPast(const PastUse& use) {
  const QueueConfig* owner = ownerOf(use.queue);
  if (owner == nullptr) return;
  for (Holder* holder : holdersOf(*owner, use.user, use.userGroup))
    merge(holder->past, use, owner->policy.factors);
}

void ShareTable::restore(PastUse use) {
  addPast(use);
  const Key key{use.queue, use.user, use.userGroup};
  past_[key] = std::move(use);
}

void ShareTable::clear() {
  paths_.clear();
  if (!isBehind()) formerHolders_ = std::move(holders_);
  holders_.clear();
  nextPast_.emplace();
  catchUp();
}

void ShareTable::catchUp() {
  if (!isBehind()) return;
  auto next = past_.lower_bound(*nextPast_);
  for (std::size_t left = kPastUsesInTurn; left > 0 && next != past_.end(); --left)
    addPast((next++)->second);
  if (next != past_.end()) {
    nextPast_ = next->first;
  } else {
    nextPast_.reset();
    formerHolders_.clear();
  }
}

void ShareTable::count(const ShareUse& job, Sign sign) {
  const JobClass& jobClass = *job.jobClass;
  const QueueConfig* owner = ownerOf(jobClass.queue);
  if (owner == nullptr) return;
  for (Holder* holder : holdersOf(*owner, jobClass.user, jobClass.userGroup)) {
    adjust(job.forwarded ? holder->forwardedSlots : holder->slots, sign, jobClass.tasks);
    if (job.started == WallTime() || isUncharged(job, *owner)) continue;
    adjust(holder->runningSlots, sign, jobClass.tasks);
    adjust(holder->slotsTimesStart, sign, jobClass.tasks * secondsOf(job.started));
  }
}

std::optional<PastUse> ShareTable::charge(const ShareUse& job, const RunResult& result,
                                          WallTime now) {
  const JobClass& jobClass = *job.jobClass;
  const QueueConfig* owner = ownerOf(jobClass.queue);
  if (owner == nullptr || job.started == WallTime() || isUncharged(job, *owner))
    return std::nullopt;
  PastUse use{jobClass.queue, jobClass.user, jobClass.userGroup, now};
  auto& [key, sum] =
      *past_.try_emplace({jobClass.queue, jobClass.user, jobClass.userGroup}, use).first;
  use.cpuTime = bounded(millisIn(result.cpuTime));
  use.runTime = bounded(millisIn(result.time - job.started) * jobClass.tasks);
  merge(sum, use, owner->policy.factors);
  if (!isBehind() || key < *nextPast_) addPast(use);
  return sum;
}

std::vector<double> ShareTable::pathPriorities(const JobClass& jobClass, WallTime now) const {
  std::vector<double> priorities;
  const QueueConfig* owner = ownerOf(jobClass.queue);
  if (owner == nullptr) return priorities;
  const ShareFactors& factors = owner->policy.factors;
  for (const Holder* holder : holdersOf(*owner, jobClass.user, jobClass.userGroup))
    priorities.push_back(priorityOf(rowOf(*holder, factors, now), factors));
  return priorities;
}

void ShareTable::addNamed(const std::vector<Share>& shares, Names path, std::size_t& left) const {
  path.emplace_back();
  for (const Share& share : shares) {
    if (left == 0 || (share.holder != Share::For::Name && share.holder != Share::For::AllOthers))
      continue;
    --left;
    path.back() = conf::withoutSlash(share.name);
    holderAt(path).shares = share.shares;
    if (const std::vector<Share>* within = sharesWithin(share)) addNamed(*within, path, left);
  }
}

std::vector<ShareRow> ShareTable::rows(const QueueConfig& queue, WallTime now) const {
  std::vector<ShareRow> rows;
  const QueueConfig* owner = ownerOf(queue.name);
  if (owner == nullptr) return rows;
  std::size_t left = kMostNamedRows;
  addNamed(owner->policy.shares, {owner->name}, left);
  for (auto entry = holders_.lower_bound({owner->name});
       entry != holders_.end() && entry->first.front() == owner->name; ++entry) {
    const Names& path = entry->first;
    ShareRow& row = rows.emplace_back(rowOf(entry->second, owner->policy.factors, now));
    row.priority = std::llround(priorityOf(row, owner->policy.factors) * kThousand);
    row.name = path.back();
    row.parent = "/";
    for (std::size_t level = 1; level + 1 < path.size(); ++level) row.parent += path[level] + '/';
  }
  std::ranges::stable_sort(rows, {}, &ShareRow::parent);
  return rows;
}

}  // namespace ferry
