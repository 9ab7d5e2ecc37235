#include "gateway/core/peers/quarantine.h"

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
  lastJobAtStart_ = context_.identity.lastJobId;
  for (const auto& [name, peer] : context_.config().peers) unheard_.insert(name);
  graceEnds_ = context_.now.steady + kGrace;
  if (context_.identity.restored) noteRewind();
}

void Quarantine::noteRewind() {
  Identity& identity = context_.identity;
  if (!identity.restored && identity.rewoundUpTo >= lastJobAtStart_) return;
  identity.restored = false;
  identity.rewoundUpTo = lastJobAtStart_;
  context_.ledger.write(identity);
  for (const std::string& peer : unheard_) router_.find(peer)->setAwaited(true);
  context_.warn(
      fmt::format("the store was rewound; jobs up to {} wait until every peer has reconciled",
                  lastJobAtStart_.value));
}

void Quarantine::noteHeard(const std::string& peer) {
  unheard_.erase(peer);
  router_.find(peer)->setAwaited(false);
}

JobId Quarantine::update() {
  Identity& identity = context_.identity;
  if (identity.rewoundUpTo && !firstAwaited(context_, router_)) {
    identity.rewoundUpTo = {};
    context_.ledger.write(identity);
  }
  if (graceEnds_ && (context_.now.steady >= *graceEnds_ || !awaitsTarget())) graceEnds_.reset();
  return graceEnds_ ? lastJobAtStart_ : identity.rewoundUpTo;
}

bool Quarantine::awaitsTarget() const {
  return std::ranges::any_of(context_.config().queues, [&](const QueueConfig& queue) {
    return std::ranges::any_of(queue.targets,
                               [&](const Target& target) { return !hasHeard(target.cluster); });
  });
}

Verdict whyQuarantined(const Context& context, const MessageRouter& router,
                       const JobClass& jobClass) {
  Verdict verdict{
      .cluster = context.cluster(), .queue = jobClass.queue, .obstacle = Obstacle::Rewound};
  if (const std::optional<std::string> peer = firstAwaited(context, router)) {
    verdict.reason = fmt::format(
        "The gateway's store was rewound, and cluster <{}> has not yet said whether it has run the "
        "job",
        *peer);
    verdict.remedy =
        fmt::format("bring that link up, or give up on it with `ferry abandon {}`", *peer);
  } else {
    verdict.reason = "The gateway has just started, and is greeting its peers";
  }
  return verdict;
}

}  // namespace ferry
