#include "gateway/daemon/urgency.h"

#include <algorithm>

namespace ferry {
namespace {

bool offersRoom(const QueueOffer& queue) {
  return (queue.hasBacklog && queue.backlogJobs > 0) ||
         std::ranges::any_of(queue.hosts,
                             [](const HostClass& hosts) { return hosts.freeSlots > 0; });
}

}  // namespace

bool canWait(const Frame& frame) {
  if (const auto* summary = std::get_if<Summary>(&frame.body))
    return !summary->digest && std::ranges::none_of(summary->queues, offersRoom);
  if (const auto* delivery = std::get_if<Delivery>(&frame.body)) {
    const MessageBody& body = delivery->message.body;
    const auto* report = std::get_if<Report>(&body);
    return report != nullptr ? report->execution.phase == Phase::Running
                             : std::holds_alternative<Release>(body);
  }
  return std::holds_alternative<Acknowledge>(frame.body) ||
         std::holds_alternative<UseReport>(frame.body);
}

bool canWait(const Observation& observation) {
  const bool unasked = observation.answers == OrderKind::Unset;
  const bool onItsWay = observation.spool == SpoolState::Unclaimed ||
                        observation.spool == SpoolState::Claimed ||
                        observation.spool == SpoolState::Running;
  return (unasked || observation.answers == OrderKind::Launch) && onItsWay &&
         observation.backend == BackendState::Active;
}

}  // namespace ferry
