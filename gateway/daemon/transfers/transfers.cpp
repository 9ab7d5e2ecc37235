#include "gateway/daemon/transfers/transfers.h"

#include <algorithm>

#include "cluster_adapter/hanging_paths.h"
#include "gateway/daemon/transfers/stage_out.h"

namespace ferry {
namespace {

constexpr Millis kBetweenProgressReports{250};
constexpr std::size_t kActiveOutputs = 8;
// This is high, so that a small file seldom waits for large ones to end. Each transfer holds about
// one chunk in memory.
constexpr std::size_t kActiveFiles = 64;
// What has been fetched stays in the spool until it is written. Past this much, a destination that
// is slow or hangs gets no more transfers than the lane's usual number.
constexpr std::uint64_t kMostUnwrittenBytes = 256 * bounds::kMiB;

}  // namespace

void Transfers::stage(Staging staging) {
  const AttemptKey key = staging.key;
  Inputs& inputs = inputs_[key];
  if (std::exchange(inputs.hasTask, true)) {
    inputs.afterTask.emplace_back([this, staging] { stage(staging); });
    return;
  }
  const LaneKey lane{key.origin, staging.account.uid,
                     staging.wasCached ? Kind::FilesFromCache : Kind::FilesIn};
  if (!staging.wasCached) *inputs.staged = {};
  add(lane, {makeStageIn(parts_, std::move(staging), inputs.staged),
             [this, key] { finishStaging(key); }});
}

void Transfers::finishStaging(const AttemptKey& key) {
  Inputs& inputs = inputs_.at(key);
  inputs.hasTask = false;
  const std::deque<std::function<void()>> waiting = std::exchange(inputs.afterTask, {});
  if (inputs.staged->cached.empty()) inputs_.erase(key);
  for (const std::function<void()>& work : waiting) work();
}

void Transfers::release(const SpentInputs& spent) {
  if (const auto inputs = inputs_.find(spent.key);
      inputs != inputs_.end() && inputs->second.hasTask) {
    inputs->second.afterTask.emplace_back([this, spent] { release(spent); });
    return;
  }
  inputs_.erase(spent.key);
  if (!spent.keepsCopies) return;
  parts_.driver.transfer(
      spent.account, spent.key,
      CacheRequest{.scope = {spent.key.origin, spent.originUser}, .step = ReturnCopies{}},
      [this, account = spent.account](const FileOutcome&) {
        parts_.fetching.cache.noteUse(account);
      });
}

void Transfers::collect(Collection collection) {
  const bool files =
      collection.withLeftovers || collection.withChanges || namesResults(collection.run.details);
  const RunResult result = collection.run.placement.execution.result.value_or(RunResult{});
  const Kind ofOutput = std::max(result.outputBytes, result.errorBytes) <= kSmallReadBytes
                            ? Kind::SmallOutput
                            : Kind::Output;
  const LaneKey key{collection.source.peer, collection.owner.uid,
                    files ? Kind::FilesBack : ofOutput};
  add(key, {makeStageOut(parts_, std::move(collection))});
}

void Transfers::survey(const SurveyTask& plan) {
  const JobDetails& details = plan.details;
  parts_.driver.transfer(plan.owner, plan.key,
                         SurveyFolders{details.submitDir, details.workDir, plan.owner.home},
                         [this, job = plan.key.id](FileOutcome looked) {
                           parts_.core->surveyed(job, std::move(looked.survey));
                         });
}

void Transfers::add(const LaneKey& key, Entry entry) {
  lanes_.try_emplace(key, loop_).first->second.waiting.push_back(std::move(entry));
  startWaiting(key);
  if (!progress_.running()) progress_.start(kBetweenProgressReports, [this] { reportProgress(); });
}

void Transfers::reportProgress() {
  for (const auto& [key, lane] : lanes_) {
    for (const Entry& entry : lane.active) entry.task->reportProgress();
  }
  if (!lanes_.empty()) progress_.start(kBetweenProgressReports, [this] { reportProgress(); });
}

void Transfers::startWaiting(const LaneKey& key) {
  Lane& lane = lanes_.at(key);
  const bool files = key.kind >= Kind::FilesIn;
  const std::size_t most = files ? kActiveFiles : kActiveOutputs;
  HangingPaths hanging(most);
  std::size_t working = 0;
  std::uint64_t unwritten = 0;
  for (const auto& [task, finished] : lane.active) {
    if (task->hangs()) {
      hanging.add(task->destination());
      unwritten += task->fetchedBytes();
    } else {
      ++working;
    }
  }
  for (; working < most; ++working) {
    const auto chosen = hanging.choose(lane.waiting, std::mem_fn(&Entry::destination));
    if (chosen == lane.waiting.end()) break;
    if (lane.active.size() >= most && unwritten > kMostUnwrittenBytes &&
        hanging.isAmong(chosen->destination()))
      break;
    const auto entry = lane.active.insert(lane.active.end(), std::move(*chosen));
    lane.waiting.erase(chosen);
    entry->task->start([this, key, entry] {
      const std::function<void()> finished = std::move(entry->finished);
      lanes_.at(key).active.erase(entry);
      startWaiting(key);
      if (finished) finished();
    });
  }
  if (!lane.waiting.empty() && !lane.recheck.running())
    lane.recheck.start(kHangsAfter, [this, key] { startWaiting(key); });
  if (lane.active.empty()) lanes_.erase(key);
}

std::vector<TransferStatus> Transfers::largest() const {
  constexpr std::size_t kShown = 10;
  std::vector<TransferStatus> all;
  for (const auto& [key, lane] : lanes_) {
    for (const auto& [task, finished] : lane.active) {
      if (auto one = task->status(); one && one->bytes < one->totalBytes)
        all.push_back(std::move(*one));
    }
  }
  std::ranges::sort(all, std::greater(), &TransferStatus::totalBytes);
  all.resize(std::min(all.size(), kShown));
  return all;
}

void Transfers::peek(const PeekTask& plan, std::function<void(ReplyBody)> reply) {
  chunks_.read(
      plan.source, {plan.part}, {plan.offset},
      [plan, reply = std::move(reply)](ChunkOutcome outcome) {
        const std::string what =
            plan.part == Part::Leftovers ? "The job's private folder" : "The output";
        if (outcome.unreachable)
          return reply(
              Failure{FailureKind::Unreachable, what + " is out of reach: " + outcome.problem});
        if (outcome.bytes.empty() && plan.ifGone) return reply(*plan.ifGone);
        if (!outcome.problem.empty() && !plan.jobEnded)
          return reply(Failure{FailureKind::Refused, what + " cannot be read: " + outcome.problem});
        reply(Peeked{std::move(outcome.bytes), plan.jobEnded, plan.source.key.attempt});
      });
}

void Transfers::feed(InputTask plan, std::function<void(ReplyBody)> reply) {
  chunks_.feed(
      plan.target, std::move(plan.inputEvent),
      [reply = std::move(reply)](const ChunkOutcome& outcome) {
        if (outcome.problem.empty() || outcome.missing) return reply(InputSent{!outcome.missing});
        reply(Failure{FailureKind::Unreachable, "The job is out of reach: " + outcome.problem});
      });
}

}  // namespace ferry
