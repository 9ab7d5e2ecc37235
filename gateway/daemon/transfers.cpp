#include "gateway/daemon/transfers.h"

#include <fmt/core.h>

#include "schema/job_paths.h"

namespace ferry {
namespace {

constexpr std::size_t kActivePerLane = 8;
constexpr int kMaxFailures = 3;
constexpr Millis kRetryDelay{200};

// Nothing if the attempt was lost, so that no runner said.
std::optional<std::uint64_t> sizeOf(const Collection& collection, Part part) {
  const RunResult result = collection.handover.placement.execution.result.value_or(RunResult{});
  const std::uint64_t size = part == Part::Output ? result.outputBytes : result.errorBytes;
  return result.hasExitCode || size > 0 ? std::optional(size) : std::nullopt;
}

}  // namespace

void Transfers::collect(Collection collection) {
  const LaneKey key{collection.source.peer, collection.owner.uid};
  lanes_[key].waiting.push_back(std::move(collection));
  startWaiting(key);
}

void Transfers::startWaiting(const LaneKey& key) {
  Lane& lane = lanes_.at(key);
  while (lane.active < kActivePerLane && !lane.waiting.empty()) {
    ++lane.active;
    const auto copy = copies_.insert(copies_.end(), {.collection = std::move(lane.waiting.front()),
                                                     .retry = std::make_unique<Timer>(loop_)});
    lane.waiting.pop_front();
    copy->retry->start({}, [this, copy] { step(copy); });
  }
  if (lane.active == 0) lanes_.erase(key);
}

void Transfers::step(CopyRef copy) {
  const Collection& collection = copy->collection;
  if (!core_->isCollecting(collection.source.key)) return finish(copy, {});
  if (copy->part == Part::Unset) return deliver(copy);
  const std::optional<std::uint64_t> size = sizeOf(collection, copy->part);
  if (size && copy->offset >= *size) return nextPart(copy);
  chunks_.read(collection.source, copy->part, copy->offset,
               [this, copy](ChunkOutcome outcome) { onRead(copy, std::move(outcome)); });
}

void Transfers::nextPart(CopyRef copy) {
  copy->part = copy->part == Part::Output ? Part::Error : Part::Unset;
  copy->offset = 0;
  copy->retry->start({}, [this, copy] { step(copy); });
}

void Transfers::onRead(CopyRef copy, ChunkOutcome outcome) {
  const Collection& collection = copy->collection;
  // Silence is no failure: the output is there when the link comes back.
  if (outcome.unreachable) return copy->retry->start(kRetryDelay, [this, copy] { step(copy); });
  if (outcome.bytes.empty()) {
    if (!sizeOf(collection, copy->part)) return nextPart(copy);
    if (!retry(copy))
      leaveAtExecutor(copy, outcome.problem.empty() ? "part of it is gone" : outcome.problem);
    return;
  }
  const std::size_t size = outcome.bytes.size();
  site_.stage(collection.owner, collection.source.key, copy->part, copy->offset,
              std::move(outcome.bytes), [this, copy, size](const FileOutcome& staged) {
                if (staged.problem.empty()) {
                  copy->offset += size;
                  copy->failures = 0;
                  step(copy);
                } else if (staged.final || !retry(copy)) {
                  leaveAtExecutor(copy, staged.problem);
                }
              });
}

void Transfers::deliver(CopyRef copy) {
  const Handover& handover = copy->collection.handover;
  const Site::Done done = [this, copy](const FileOutcome& outcome) {
    if (outcome.problem.empty() || outcome.final || !retry(copy))
      finish(copy, {.kept = {outcome.folder, outcome.problem}});
  };
  const ContentRef& script = handover.spec.script;
  site_.deliver(copy->collection.owner, handover, done,
                script.bytes == 0 ? "" : archive_.findContent(script.hash).value_or(""));
}

bool Transfers::retry(CopyRef copy) {
  if (++copy->failures >= kMaxFailures) return false;
  copy->retry->start(kRetryDelay, [this, copy] { step(copy); });
  return true;
}

void Transfers::leaveAtExecutor(CopyRef copy, const std::string& problem) {
  const Placement& placement = copy->collection.handover.placement;
  finish(copy,
         {.kept = {.problem = fmt::format("the output could not be copied ({}); what there is of "
                                          "it stays in the spool of cluster <{}>, in {}",
                                          problem, placement.cluster, attemptName(placement.key))},
          .leftAtExecutor = true});
}

void Transfers::finish(CopyRef copy, const Collected& outcome) {
  const LaneKey key{copy->collection.source.peer, copy->collection.owner.uid};
  core_->collected(copy->collection.source.key, outcome);
  copies_.erase(copy);
  --lanes_.at(key).active;
  startWaiting(key);
}

void Transfers::fetch(const Fetch& fetch, std::string received) {
  if (received.size() >= fetch.content.bytes)
    return core_->contentFetched(fetch, std::move(received));
  const std::uint64_t offset = received.size();
  chunks_.read({.peer = fetch.key.origin, .key = fetch.key}, fetch.part, offset,
               [this, fetch, received = std::move(received)](const ChunkOutcome& outcome) mutable {
                 // The job holds slots meanwhile, so it goes back to its origin rather than wait.
                 if (outcome.bytes.empty()) return core_->contentFetched(fetch, std::nullopt);
                 this->fetch(fetch, std::move(received += outcome.bytes));
               });
}

void Transfers::peek(const PeekPlan& plan, std::function<void(ReplyBody)> reply) {
  chunks_.read(
      plan.source, plan.part, plan.offset, [plan, reply = std::move(reply)](ChunkOutcome outcome) {
        if (outcome.unreachable)
          return reply(
              Failure{FailureKind::Unreachable, "The output is out of reach: " + outcome.problem});
        if (outcome.bytes.empty() && plan.ifGone) return reply(*plan.ifGone);
        if (!outcome.problem.empty() && !plan.jobEnded)
          return reply(
              Failure{FailureKind::Refused, "The output cannot be read: " + outcome.problem});
        reply(Peeked{std::move(outcome.bytes), plan.jobEnded});
      });
}

}  // namespace ferry
