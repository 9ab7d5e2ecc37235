#include "gateway/core/state/queue_control.h"

#include <fmt/core.h>

#include <array>

#include "schema/bounds.h"

namespace ferry {
namespace {

constexpr auto kVerbs =
    std::to_array<std::string_view>({"", "opens", "closes", "activates", "inactivates"});

// Returns whether the queue was in another state.
bool setState(Rules& rules, const std::string& queue, QueueAction action) {
  const bool aboutIntake = action == QueueAction::Open || action == QueueAction::Close;
  auto& queues = aboutIntake ? rules.closedQueues : rules.inactiveQueues;
  const bool lifts = action == QueueAction::Open || action == QueueAction::Activate;
  return lifts ? queues.erase(queue) > 0 : queues.insert(queue).second;
}

void storeStates(Context& context) {
  const Rules& rules = context.rules;
  context.identity.closedQueues.assign(rules.closedQueues.begin(), rules.closedQueues.end());
  context.identity.inactiveQueues.assign(rules.inactiveQueues.begin(), rules.inactiveQueues.end());
  context.identity.drainedPeers.assign(rules.drainedPeers.begin(), rules.drainedPeers.end());
  context.identity.drained = rules.drained;
  context.ledger.write(context.identity);
}

}  // namespace

void restoreQueueStates(Context& context) {
  const Identity& stored = context.identity;
  context.rules.closedQueues.insert(stored.closedQueues.begin(), stored.closedQueues.end());
  context.rules.inactiveQueues.insert(stored.inactiveQueues.begin(), stored.inactiveQueues.end());
  context.rules.drainedPeers.insert(stored.drainedPeers.begin(), stored.drainedPeers.end());
  context.rules.drained = stored.drained;
}

ReplyBody controlQueues(Context& context, Origin& origin, Executor& executor,
                        const std::string& caller, const ControlQueues& request) {
  if (!context.rules.isAdmin(caller))
    return Failure{FailureKind::PermissionDenied, "User permission denied"};
  if (request.action == QueueAction::Unset)
    return Failure{FailureKind::Refused, "Request is not understood"};
  if (request.comment.size() > bounds::kTextBytes) {
    return Failure{FailureKind::Refused,
                   fmt::format("The comment is past the bound of {} bytes", bounds::kTextBytes)};
  }
  Controlled reply;
  bool changed = false;
  for (const std::string& queue : request.queues) {
    const bool known = context.config().findQueue(queue) != nullptr;
    reply.outcomes.push_back(known ? ControlOutcome::Accepted : ControlOutcome::NotFound);
    if (!known || !setState(context.rules, queue, request.action)) continue;
    changed = true;
    context.inform(fmt::format("{} {} queue {}{}{}", caller,
                               kVerbs.at(static_cast<std::size_t>(request.action)), queue,
                               request.comment.empty() ? "" : ": ", request.comment),
                   {.user = caller});
  }
  if (!changed) return reply;
  storeStates(context);
  followQueueStates(context, origin, executor);
  return reply;
}

std::optional<Failure> drain(Context& context, Origin& origin, Executor& executor,
                             const std::string& caller, const Drain& request) {
  Rules& rules = context.rules;
  const std::string& peer = request.peer;
  if (!rules.isAdmin(caller))
    return Failure{FailureKind::PermissionDenied, "User permission denied"};
  bool changed = false;
  if (peer.empty() || peer == context.cluster()) {
    changed = std::exchange(rules.drained, !request.resumes) == request.resumes;
  } else if (context.config().findPeer(peer) == nullptr && !rules.drainedPeers.contains(peer)) {
    return Failure{FailureKind::NotFound, fmt::format("{:.100}: No such peer", peer)};
  } else {
    changed = request.resumes ? rules.drainedPeers.erase(peer) > 0
                              : rules.drainedPeers.insert(peer).second;
  }
  if (!changed) return std::nullopt;
  context.inform(fmt::format("{} {} {}", caller, request.resumes ? "resumes" : "drains",
                             peer.empty() ? "the gateway" : peer),
                 {.peer = peer, .user = caller});
  storeStates(context);
  followQueueStates(context, origin, executor);
  return std::nullopt;
}

void followQueueStates(Context& context, Origin& origin, Executor& executor) {
  origin.followStoppedQueues();
  executor.rulesChanged();
  // So that peers whose jobs were refused try again at once.
  ++context.changes.rulesVersion;
  context.roomChanged = context.offerChanged = true;
}

}  // namespace ferry
