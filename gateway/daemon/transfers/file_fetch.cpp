#include "gateway/daemon/transfers/file_fetch.h"

#include <fmt/core.h>

#include "platform/files/workspace.h"
#include "platform/hash.h"

namespace ferry {
namespace {

constexpr int kMostRounds = 4;
// With this bound, only folders and patterns are listed.
constexpr std::uint64_t kListsNoFile = 1;
constexpr const char* kKeptChanging = "it kept changing while it was copied";

}  // namespace

FetchTurns::Turn FetchTurns::take(const Key& key, std::function<void()> whenFree) {
  const auto [entry, isFree] = waiting_->try_emplace(key);
  if (!isFree) {
    entry->second.push_back(std::move(whenFree));
    return nullptr;
  }
  return {waiting_.get(), [&loop = loop_, all = waiting_, key](const void*) {
            auto ended = all->extract(key);
            for (std::function<void()>& next : ended.mapped()) loop.post(std::move(next));
          }};
}

FileFetch::FileFetch(Parts parts, Plan plan)
    : parts_(parts), plan_(std::move(plan)), pause_(parts.loop) {
  // A file that the cache could not keep, or that crosses no link, gains nothing from it.
  if (piece().isUserFile() && !piece().isFolder() && piece().part != Part::Leftovers)
    listsUpTo_ = plan_.source.peer.empty()
                     ? kListsNoFile
                     : std::clamp(parts_.cache.limitBytes(), kListsNoFile, kTreeBytes);
  pause_.start({}, [this] { start(); });
}

Copied FileFetch::progress() const {
  return pull_ && listed_.root.empty() ? pull_->progress() : copied_;
}

bool FileFetch::mustBeListed() const {
  return piece().isWorkingCopy() || piece().part == Part::Changes;
}

// Both ends look at their trees at the same time.
void FileFetch::start() {
  if (!plan_.wanted()) return finish({"it is no longer wanted"});
  takingCopy_ = piece().isWorkingCopy() && !plan_.onlyCaches;
  if (takingCopy_) {
    ask(TakeCopy{}, [this](const CacheReply&) {
      takingCopy_ = false;
      planFetch();
    });
  }
  if (!plan_.cached) return pull({});
  listed_ = *std::exchange(plan_.cached, std::nullopt);
  planFetch();
}

void FileFetch::pull(ListingId stale) {
  listed_.root.clear();
  lastAsked_.reset();
  pull_ = std::make_shared<Pull>(
      parts_.loop, parts_.driver, parts_.chunks,
      Pull::Plan{.source = plan_.source,
                 .piece = piece(),
                 .owner = plan_.owner,
                 .size = plan_.size,
                 .listsUpTo = listsUpTo_,
                 .staleListing = stale,
                 .mustBeListed = mustBeListed(),
                 .wanted = plan_.wanted,
                 .done = [this](const Pulled& outcome) { pulled(outcome); }});
}

void FileFetch::pulled(const Pulled& outcome) {
  if (outcome.root.empty()) return finish({outcome.problem, outcome.missing});
  listed_.root = outcome.root;
  listed_.file = outcome.file;
  if (!listed_.pin) listed_.pin = parts_.cache.pin(plan_.owner);
  planFetch();
}

void FileFetch::planFetch() {
  if (takingCopy_ || listed_.root.empty()) return;
  ask(PlanFetch{listed_.root, plan_.inputs}, [this](CacheReply reply) {
    listed_.pin->insert(reply.packs.begin(), reply.packs.end());
    follow(std::move(reply.plan));
  });
}

void FileFetch::follow(FetchPlan plan) {
  copied_.totalBytes = copied_.bytes + plan.missingBytes;
  if (plan.blocks.empty()) turn_.reset();
  if (plan.blocks.empty() && plan_.onlyCaches) return finish({.cached = listed_});
  if (plan.lackingBytes > 0) return handleLackOfRoom(plan);
  if (plan.blocks.empty()) return assemble();
  if (lastAsked_ && plan.blocks.front().number <= *lastAsked_) return listAgain(kKeptChanging);
  // Results differ from job to job, and one from a peer that is away must hold up no other.
  if (!piece().isInput()) return pullBlocks(std::move(plan));
  if (!turn_)
    turn_ = parts_.turns.take({plan_.request.scope, plan_.request.path},
                              whileAlive([this] { planFetch(); }));
  if (turn_) pullBlocks(std::move(plan));
}

void FileFetch::handleLackOfRoom(const FetchPlan& plan) {
  if (!std::exchange(madeRoom_, true))
    return parts_.cache.makeRoom(plan.lackingBytes, whileAlive([this] { planFetch(); }));
  // A single file may still fit without a second copy in the cache.
  if (!mustBeListed() && !S_ISDIR(listed_.file.mode) && plan.missingBytes > 0 &&
      std::exchange(listsUpTo_, kListsNoFile) != kListsNoFile) {
    turn_.reset();
    listed_.pin.reset();
    return pull({});
  }
  finish({.problem = fmt::format("the spool lacks {} MiB of free space",
                                 plan.lackingBytes / bounds::kMiB + 1),
          .lacksRoom = true});
}

void FileFetch::pullBlocks(FetchPlan plan) {
  lastAsked_ = plan.blocks.back().number;
  const auto stored = [this](std::uint64_t bytes, const std::vector<PackId>& packs) {
    copied_.bytes += bytes;
    listed_.pin->insert(packs.begin(), packs.end());
    parts_.cache.noteUse(plan_.owner);
  };
  const auto done = [this, began = steadyNow(), before = copied_.bytes](BlocksPulled outcome) {
    if (outcome.stale) return listAgain(std::move(outcome.problem));
    if (!outcome.problem.empty()) return finish({std::move(outcome.problem)});
    if (piece().isInput())
      parts_.cache.noteSpeed(plan_.source.peer, copied_.bytes - before, steadyNow() - began);
    planFetch();
  };
  blocks_ = std::make_shared<BlockPull>(parts_.loop, parts_.driver, parts_.chunks,
                                        BlockPull::Plan{plan_.source,
                                                        plan_.owner,
                                                        plan_.request,
                                                        {digestOf(listed_.root)},
                                                        std::move(plan.blocks),
                                                        stored,
                                                        plan_.wanted,
                                                        done});
}

void FileFetch::assemble() {
  ask(Assemble{listed_.root, listed_.file}, [this](const CacheReply& reply) {
    if (!reply.stale) return finish({});
    if (++rounds_ > kMostRounds) return finish({"the cache kept losing parts of it"});
    // A working copy is now half made, so what it holds must be found out again.
    plan_.cached = listed_;
    lastAsked_.reset();
    start();
  });
}

void FileFetch::listAgain(std::string problem) {
  if (++rounds_ > kMostRounds) return finish({std::move(problem)});
  pull({digestOf(listed_.root)});
}

void FileFetch::ask(Step step, std::function<void(CacheReply)> then, int triesLeft) {
  if (!plan_.wanted()) return finish({"it is no longer wanted"});
  CacheRequest request = plan_.request;
  request.step = step;
  parts_.driver.transfer(plan_.owner, plan_.source.key, std::move(request),
                         [this, alive = weak_from_this(), step = std::move(step),
                          then = std::move(then), triesLeft](FileOutcome outcome) {
                           const std::shared_ptr<FileFetch> self = alive.lock();
                           if (!self || finished_) return;
                           if (outcome.problem.empty()) return then(std::move(outcome.cache));
                           if (outcome.final || triesLeft == 1)
                             return finish({std::move(outcome.problem)});
                           ask(step, then, triesLeft - 1);
                         });
}

std::function<void()> FileFetch::whileAlive(std::function<void()> task) {
  return [alive = weak_from_this(), task = std::move(task)] {
    if (const std::shared_ptr<FileFetch> self = alive.lock(); self && !self->finished_) task();
  };
}

void FileFetch::finish(Fetched outcome) {
  if (std::exchange(finished_, true)) return;
  const std::shared_ptr<FileFetch> survivesItsOwner = shared_from_this();
  if (listed_.pin) parts_.cache.noteUse(plan_.owner);
  copied_ = progress();
  pull_.reset();
  blocks_.reset();
  turn_.reset();
  listed_.pin.reset();
  plan_.done(std::move(outcome));
}

}  // namespace ferry
