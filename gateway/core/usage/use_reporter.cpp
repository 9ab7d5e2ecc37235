#include "gateway/core/usage/use_reporter.h"

#include <algorithm>

#include "schema/bounds.h"

namespace ferry {
namespace {

// An agent and the runner each add up to 5 seconds, so with this the figures stay within
// kUseFreshFor.
constexpr Millis kUseReadInterval = Seconds(4);
// A page is small, since a summary may have to wait behind it.
constexpr std::size_t kUsesPerPage = 50;
constexpr Millis kUsePageGap{10};
// After the link has been slow to take a page, it is left alone for this many times as long.
constexpr int kRestPerWait = 19;
constexpr Millis kLongestUseRest = Seconds(10);

}  // namespace

void UseReporter::take(Uid account, const std::vector<AttemptUse>& uses) {
  if (const auto read = reading_.find(account); read != reading_.end()) reading_.erase(read);
  const WallTime now = context_.now().wall;
  for (auto [key, use] : uses) {
    AttemptEntry* entry = attempts_.find(key);
    if (entry == nullptr || !isAlive(entry->phase()) || !entry->attempt.account ||
        entry->attempt.account->uid != account)
      continue;
    UseProgress& progress = entry->drive.use;
    const WallTime lastStamp = std::exchange(progress.stamp, use.measured);
    if (lastStamp == use.measured) continue;
    // The node's clock may differ, but figures that have changed are newer than the last read.
    // The first that are read after a restart may be as old as the attempt.
    const WallTime earliest =
        lastStamp == WallTime() ? std::min(entry->attempt.received, now) : now - kUseReadInterval;
    use.measured = std::clamp(use.measured, earliest, now);
    table_.note(key, *entry->jobClass, use);
    if (key.origin != context_.cluster() && !std::exchange(progress.isUnsent, true))
      unsent_[key.origin].keys.push_back(key);
  }
}

void UseReporter::flush() {
  const SteadyTime now = context_.now().steady;
  if (nextReads_ && now >= *nextReads_) {
    nextReads_.reset();
    askForReads();
  }
  if (!nextReads_ && !attempts_.all().empty()) nextReads_ = now + kUseReadInterval;
  for (auto& [origin, unsent] : unsent_) {
    if (!unsent.keys.empty() && now >= unsent.due) sendPage(*router_.find(origin), unsent);
  }
}

void UseReporter::askForReads() {
  std::map<Uid, std::size_t> latestRead;  // Its place in the turn.
  for (const auto& [key, entry] : attempts_.all()) {
    const std::optional<Account>& account = entry.attempt.account;
    if (!isAlive(entry.phase()) || !account) continue;
    const auto known = latestRead.find(account->uid);
    // An account whose spool hangs is not asked again.
    if (known == latestRead.end() && reading_.contains(account->uid)) continue;
    if (known == latestRead.end() ||
        turn_.useReads[known->second].keys.size() == bounds::kUsesPerRead) {
      latestRead[account->uid] = turn_.useReads.size();
      turn_.useReads.push_back({*account});
      reading_.insert(account->uid);
    }
    turn_.useReads[latestRead[account->uid]].keys.push_back(key);
  }
}

void UseReporter::sendPage(Channel& channel, Unsent& unsent) {
  const SteadyTime now = context_.now().steady;
  unsent.due = now + kUsePageGap;
  const bool listens = channel.up() && channel.revision() >= kUseRevision;
  if (listens && channel.stateWaits()) {
    if (!unsent.linkBusySince) unsent.linkBusySince = now;
    return;
  }
  if (const auto since = std::exchange(unsent.linkBusySince, std::nullopt); since && listens) {
    unsent.due += std::min(kRestPerWait * (now - *since), kLongestUseRest);
    return;
  }
  UseReport report{.sent = context_.now().wall};
  for (; !unsent.keys.empty() && report.uses.size() < kUsesPerPage; unsent.keys.pop_front()) {
    const AttemptKey& key = unsent.keys.front();
    if (AttemptEntry* entry = attempts_.find(key)) entry->drive.use.isUnsent = false;
    const LiveUse* use = table_.latest(key);
    if (use != nullptr && listens) report.uses.push_back({key, *use});
  }
  if (!report.uses.empty()) channel.sendUnstored(std::move(report));
}

std::optional<SteadyTime> UseReporter::deadline() const {
  std::optional<SteadyTime> first = nextReads_;
  for (const auto& [origin, unsent] : unsent_) {
    if (!unsent.keys.empty()) first = earlier(first, unsent.due);
  }
  return first;
}

}  // namespace ferry
