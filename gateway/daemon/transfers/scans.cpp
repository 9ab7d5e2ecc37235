#include "gateway/daemon/transfers/scans.h"

#include <fmt/core.h>

#include "platform/hash.h"

namespace ferry {
namespace {

constexpr std::size_t kMostAwaitingScan = 4096;
constexpr Millis kShortestLook = Seconds(60);

}  // namespace

// A long array sees changes at home in the end, and spends a hundredth of its time on looking.
Millis Scans::Tree::lookLasts() const { return std::max(kShortestLook, 100 * took); }

void Scans::list(const Subject& subject, ListingId stale, ChunkDone done) {
  const Piece piece = subject.request.piece;
  const Key key{subject.account.uid, piece.part,
                piece.isInput()
                    ? fmt::format("{} {}", subject.request.patternDepth, subject.request.path)
                    : fmt::format("{} {}", piece.copy, subject.look)};
  Tree& tree = trees_[key];
  if (!expiry_.running()) expiry_.start(kShortestLook / 4, [this] { forgetOld(); });
  const std::uint64_t firstScan =
      tree.looks.try_emplace(subject.look, Look{tree.begun + 1, steadyNow()})
          .first->second.firstScan;
  if (tree.latest && stale == ListingId{digestOf(tree.latest->bytes)}) tree.latest.reset();
  if (tree.latest && tree.latestNumber >= firstScan)
    return loop_.post([done = std::move(done), outcome = *tree.latest] { done(outcome); });
  const bool isUnderWay = !tree.awaitingPresent.empty();
  const bool joins = isUnderWay && tree.begun >= firstScan;
  std::vector<ChunkDone>& waiting = joins ? tree.awaitingPresent : tree.awaitingNext;
  if (waiting.size() == kMostAwaitingScan) return;
  waiting.push_back(std::move(done));
  if (joins) return;
  tree.next = subject;
  tree.nextIsRepeat |= static_cast<bool>(stale);
  if (!isUnderWay) begin(key);
}

void Scans::begin(const Key& key) {
  Tree& tree = trees_.at(key);
  ++tree.begun;
  tree.awaitingPresent = std::exchange(tree.awaitingNext, {});
  CacheRequest request = tree.next.request;
  request.step = ListFiles{std::exchange(tree.nextIsRepeat, false)};
  driver_.transfer(tree.next.account, tree.next.key, std::move(request),
                   [this, key, began = steadyNow()](FileOutcome outcome) {
                     end(key, began, std::move(outcome));
                   });
}

void Scans::end(const Key& key, SteadyTime began, FileOutcome outcome) {
  Tree& tree = trees_.at(key);
  ChunkOutcome listing = chunkOutcomeOf(std::move(outcome));
  listing.listed = listing.problem.empty();
  tree.latest = listing.listed ? std::optional(listing) : std::nullopt;
  tree.latestNumber = tree.begun;
  tree.ended = steadyNow();
  tree.took = tree.ended - began;
  cache_.noteUse(tree.next.account);
  const std::vector<ChunkDone> answered = std::exchange(tree.awaitingPresent, {});
  if (!tree.awaitingNext.empty()) begin(key);
  for (const ChunkDone& done : answered) done(listing);
}

void Scans::forgetOld() {
  const SteadyTime now = steadyNow();
  for (auto& [key, tree] : trees_) {
    if (!tree.awaitingPresent.empty()) continue;
    const Millis lasts = tree.lookLasts();
    std::erase_if(tree.looks, [&](const auto& look) { return look.second.asked + lasts <= now; });
  }
  std::erase_if(trees_, [](const auto& one) { return one.second.looks.empty(); });
  if (!trees_.empty()) expiry_.start(kShortestLook / 4, [this] { forgetOld(); });
}

}  // namespace ferry
