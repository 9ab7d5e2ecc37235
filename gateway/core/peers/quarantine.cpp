#include "gateway/core/peers/quarantine.h"
#include "schema/logic/verdict_words.h"

#include <fmt/core.h>

#include <algorithm>

namespace ferry {
namespace {

constexpr Seconds kGrace{2};

std::optional<std::string> firstAwaited(const Context& context, const MessageRouter& router) {
  for (const auto& [peer, channel] : router.channels()) {
    if (channel.record().awaited && context.config().findPeer(peer) != nullptr) return peer;
  }
  return std::nullopt;
}

}  // namespace

void Quarantine::start() {
  lastJobAtStart_ = ledger_.identity().lastJobId;
  for (const auto& [name, peer] : context_.config().peers) unheard_.insert(name);
  graceEnds_ = context_.now().steady + kGrace;
  if (ledger_.identity().restored) noteRewind();
}

void Quarantine::noteRewind() {
  const Identity& identity = ledger_.identity();
  if (!identity.restored && identity.rewoundUpTo >= lastJobAtStart_) return;
  ledger_.changeIdentity().restored = false;
  ledger_.changeIdentity().rewoundUpTo = lastJobAtStart_;
  for (const std::string& peer : unheard_) router_.find(peer)->setAwaited(true);
  turn_.warn(
      fmt::format("the store was rewound; jobs up to {} wait until every peer has reconciled",
                  lastJobAtStart_.value));
}

void Quarantine::stopAwaiting(const std::string& peer) {
  unheard_.erase(peer);
  router_.find(peer)->setAwaited(false);
}

JobId Quarantine::update() {
  const Identity& identity = ledger_.identity();
  if (identity.rewoundUpTo && !firstAwaited(context_, router_)) {
    ledger_.changeIdentity().rewoundUpTo = {};
  }
  if (graceEnds_ && (context_.now().steady >= *graceEnds_ || !awaitsTarget())) graceEnds_.reset();
  return graceEnds_ ? lastJobAtStart_ : identity.rewoundUpTo;
}

bool Quarantine::awaitsTarget() const {
  return std::ranges::any_of(context_.config().queues, [&](const QueueConfig& queue) {
    return std::ranges::any_of(queue.targets,
                               [&](const Target& target) { return !hasHeard(target.cluster); });
  });
}

Verdict Quarantine::why() const {
  const std::optional<std::string> peer = firstAwaited(context_, router_);
  return peer ? because(Cause::StoreRewound, *peer) : because(Cause::GreetingPeers);
}

}  // namespace ferry
