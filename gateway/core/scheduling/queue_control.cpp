#include "gateway/core/scheduling/queue_control.h"

#include <fmt/core.h>

#include <array>
#include <utility>

#include "schema/bounds.h"

namespace ferry {
namespace {

// These are in the order of QueueAction.
constexpr auto kVerbs =
    std::to_array<std::string_view>({"", "opens", "closes", "activates", "inactivates"});

// Returns whether the queue was in another state.
bool setState(Rules& rules, const std::string& queue, QueueAction action) {
  const bool aboutIntake = action == QueueAction::Open || action == QueueAction::Close;
  auto& queues = aboutIntake ? rules.closedQueues : rules.inactiveQueues;
  const bool lifts = action == QueueAction::Open || action == QueueAction::Activate;
  return lifts ? queues.erase(queue) > 0 : queues.insert(queue).second;
}

}  // namespace

void QueueControl::restore() {
  const Identity& stored = ledger_.identity();
  rules_.closedQueues.insert(stored.closedQueues.begin(), stored.closedQueues.end());
  rules_.inactiveQueues.insert(stored.inactiveQueues.begin(), stored.inactiveQueues.end());
  rules_.drainedPeers.insert(stored.drainedPeers.begin(), stored.drainedPeers.end());
  rules_.drained = stored.drained;
}

void QueueControl::store() {
  Identity& stored = ledger_.changeIdentity();
  stored.closedQueues.assign(rules_.closedQueues.begin(), rules_.closedQueues.end());
  stored.inactiveQueues.assign(rules_.inactiveQueues.begin(), rules_.inactiveQueues.end());
  stored.drainedPeers.assign(rules_.drainedPeers.begin(), rules_.drainedPeers.end());
  stored.drained = rules_.drained;
}

ReplyBody QueueControl::control(const std::string& admin, const ControlQueues& request) {
  if (request.action == QueueAction::Unset)
    return Failure{FailureKind::Refused, "Request is not understood"};
  if (request.comment.size() > bounds::kTextBytes) {
    return Failure{FailureKind::Refused,
                   fmt::format("The comment is past the bound of {} bytes", bounds::kTextBytes)};
  }
  Controlled reply;
  bool changed = false;
  for (const std::string& queue : request.queues) {
    const bool known = context_.config().findQueue(queue) != nullptr;
    reply.outcomes.push_back(known ? ControlOutcome::Accepted : ControlOutcome::NotFound);
    if (!known || !setState(rules_, queue, request.action)) continue;
    changed = true;
    turn_.inform(fmt::format("{} {} queue {}{}{}", admin,
                             kVerbs.at(static_cast<std::size_t>(request.action)), queue,
                             request.comment.empty() ? "" : ": ", request.comment),
                 {.user = admin});
  }
  if (!changed) return reply;
  store();
  followStates();
  return reply;
}

std::optional<Failure> QueueControl::drain(const std::string& admin, const Drain& request) {
  const std::string& peer = request.peer;
  bool changed = false;
  if (peer.empty() || peer == context_.cluster()) {
    const bool drained = !request.resumes;
    changed = std::exchange(rules_.drained, drained) != drained;
  } else if (context_.config().findPeer(peer) == nullptr && !rules_.drainedPeers.contains(peer)) {
    // A drained peer can still be resumed after its Peer section has been removed.
    return Failure{FailureKind::NotFound, fmt::format("{:.100}: No such peer", peer)};
  } else {
    changed = request.resumes ? rules_.drainedPeers.erase(peer) > 0
                              : rules_.drainedPeers.insert(peer).second;
  }
  if (!changed) return std::nullopt;
  turn_.inform(fmt::format("{} {} {}", admin, request.resumes ? "resumes" : "drains",
                           peer.empty() ? "the gateway" : peer),
               {.peer = peer, .user = admin});
  store();
  followStates();
  return std::nullopt;
}

void QueueControl::followStates() {
  dispatcher_.followStoppedQueues();
  intake_.recheckWaiting();
  tables_.changes.noteRulesChange();
}

void QueueControl::followWindows() {
  const std::chrono::minutes minute =
      syntax::minuteOfWeek(context_.now().wall, context_.now().utcOffset);
  if (minute == minute_ && rules_.config == config_) return;
  minute_ = minute;
  const bool first = std::exchange(config_, rules_.config) == nullptr;
  std::set<std::string, std::less<>> outside;
  std::set<std::string, std::less<>> paused;
  hasWindows_ = false;
  for (const QueueConfig& queue : config_->queues) {
    const QueuePolicy& policy = queue.policy;
    hasWindows_ |= !policy.runWindows.empty() || !policy.dispatchWindows.empty();
    if (!isOpen(policy.runWindows, minute)) paused.insert(queue.name);
    if (paused.contains(queue.name) || !isOpen(policy.dispatchWindows, minute))
      outside.insert(queue.name);
  }
  // This is also done on the first call, because jobs may have been paused before a restart by a
  // window that is no longer configured.
  if (std::exchange(rules_.pausedQueues, paused) != paused || first) {
    dispatcher_.followRunWindows();
    attemptController_.followRunWindows();
  }
  if (std::exchange(rules_.outsideWindow, outside) != outside) followStates();
}

std::optional<SteadyTime> QueueControl::deadline() const {
  if (!hasWindows_) return std::nullopt;
  return context_.now().steady + syntax::untilNextMinute(context_.now().wall);
}

}  // namespace ferry
