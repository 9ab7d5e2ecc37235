#include "gateway/core/usage/use_table.h"

#include <algorithm>

#include "schema/bounds.h"

namespace ferry {
namespace {

constexpr std::size_t kMostSamples = 64;
constexpr Millis kShortestSampleSpan = Seconds(2);
constexpr Seconds kUseExpiryInterval{60};
// A job or a peer may state any figures, and they must not make a sum overflow.
constexpr Millis kMostLiveCpuTime = std::chrono::years(5) * bounds::kTasks;

}  // namespace

void UseTable::note(const AttemptKey& key, const JobClass& jobClass, LiveUse use) {
  use.cpuTime = std::clamp(use.cpuTime, Millis(0), kMostLiveCpuTime);
  use.peakBytes = std::max(use.peakBytes, use.memoryBytes);
  if (entries_.empty()) nextExpiry_ = context_.now().steady + kUseExpiryInterval;
  Entry& entry = entries_[key];
  entry.user = jobClass.user;
  entry.use = use;
  addSample(entry);
}

// Samples are merged by their maximum, so a peak stays visible however long the job runs.
void UseTable::addSample(Entry& entry) {
  std::vector<MemorySample>& history = entry.history;
  if (history.size() == kMostSamples) {
    entry.sampleSpan = 2 * (history.back().time - history.front().time) / (kMostSamples - 1);
    for (std::size_t i = 0; i < kMostSamples / 2; ++i) {
      history[i] = {history[2 * i].time, std::max(history[2 * i].bytes, history[2 * i + 1].bytes)};
    }
    history.resize(kMostSamples / 2);
  }
  const Millis span = std::max(entry.sampleSpan, kShortestSampleSpan);
  if (history.empty() || entry.use.measured >= history.back().time + span)
    history.push_back({entry.use.measured});
  history.back().bytes = std::max(history.back().bytes, entry.use.memoryBytes);
}

void UseTable::receive(const std::string& peer, const UseReport& report) {
  const WallTime now = context_.now().wall;
  const WallTime sent = std::max(report.sent, WallTime());
  for (auto [key, use] : report.uses) {
    const Job* job = jobs_.findPlaced(peer, key);
    if (job == nullptr) continue;
    // Only the age is taken over, since the two clocks may differ.
    const Millis age = sent - std::clamp(use.measured, WallTime(), sent);
    use.measured = now - std::min<Millis>(age, std::chrono::days(1));
    note(key, *job->spec.jobClass, use);
  }
}

const LiveUse* UseTable::latest(const AttemptKey& key) const {
  const auto found = entries_.find(key);
  return found == entries_.end() ? nullptr : &found->second.use;
}

void UseTable::addTo(JobView& job, bool withHistory) const {
  if (!job.placement || !hasStarted(job.placement->execution.phase) || job.result) return;
  const auto found = entries_.find(job.placement->key);
  if (found == entries_.end()) return;
  const Entry& entry = found->second;
  const Channel* link = router_.find(job.placement->cluster);
  job.use = {.latest = entry.use,
             .stale = (link != nullptr && !link->up()) ||
                      context_.now().wall > entry.use.measured + kUseFreshFor};
  if (withHistory) job.use->history = entry.history;
}

std::vector<JobRef> UseTable::largest(const std::string& caller, std::size_t most) const {
  using UseOrder = std::tuple<bool, std::uint64_t, const AttemptKey*>;
  std::vector<UseOrder> ranks;
  ranks.reserve(entries_.size());
  for (const auto& [key, entry] : entries_)
    ranks.emplace_back(entry.user == caller, entry.use.memoryBytes, &key);
  const auto isLower = [](const UseOrder& a, const UseOrder& b) {
    return std::tie(get<0>(a), get<1>(a), get<2>(b)->id, get<2>(b)->index) <
           std::tie(get<0>(b), get<1>(b), get<2>(a)->id, get<2>(a)->index);
  };
  std::vector<JobRef> jobs;
  for (std::ranges::make_heap(ranks, isLower); !ranks.empty() && jobs.size() < most;
       ranks.pop_back()) {
    std::ranges::pop_heap(ranks, isLower);
    if (const AttemptKey& key = *get<2>(ranks.back()); isRunning(key)) jobs.push_back(key.job());
  }
  return jobs;
}

bool UseTable::isRunning(const AttemptKey& key) const {
  if (const Job* own = jobs_.findPlaced(key)) return hasStarted(phaseOf(*own));
  const AttemptEntry* received = attempts_.find(key);
  return received != nullptr && isAlive(received->phase());
}

void UseTable::expire() {
  if (entries_.empty() || context_.now().steady < nextExpiry_) return;
  nextExpiry_ = context_.now().steady + kUseExpiryInterval;
  std::erase_if(entries_, [&](const auto& entry) { return !isRunning(entry.first); });
}

std::optional<SteadyTime> UseTable::deadline() const {
  return entries_.empty() ? std::nullopt : std::optional(nextExpiry_);
}

}  // namespace ferry
