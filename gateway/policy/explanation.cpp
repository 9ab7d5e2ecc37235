#include "gateway/policy/explanation.h"

#include <fmt/core.h>

#include "gateway/policy/misfit.h"

namespace ferry {
namespace {

Verdict noRoom(const Terms& terms, const Route& route) {
  if (route.keptForOthers) {
    return {
        .reason =
            "The free slots are kept for a planned job or a reservation, which this job would "
            "delay",
        .remedy = "give it a run limit (-W) that ends sooner; `bjobs -plan` and `brsvs` say when"};
  }
  Verdict verdict = whyNotNow(route.room, terms);
  if (route.room.hasBacklog &&
      (route.room.backlogJobs == 0 || terms.tasks > route.room.backlogTasks)) {
    verdict.detail += verdict.detail.empty() ? "" : "; ";
    verdict.detail += "the backlog there is full (IMPT_JOBBKLG, IMPT_TASKBKLG)";
  }
  return verdict;
}

Verdict outsideWindow(const QueueConfig& queue) {
  Verdict verdict{.reason = "The queue is inactivated by its time windows",
                  .source = queue.source,
                  .remedy = "wait for them to open, or bswitch the job"};
  for (const auto& [key, value] : queue.resources.settings) {
    if (key.ends_with("_WINDOW"))
      verdict.detail += fmt::format("{}{} = {}", verdict.detail.empty() ? "" : ", ", key, value);
  }
  return verdict;
}

Verdict stopped(const Config& config, const Terms& terms, const Route& route) {
  switch (route.stoppage) {
    case Stoppage::Window:
      return outsideWindow(*config.findQueue(terms.queue));
    case Stoppage::Drained:
      return {.reason = "The gateway is drained by the administrator",
              .remedy = "wait for `ferry resume`"};
    case Stoppage::PeerDrained:
      return {.reason = "The remote cluster is drained by the administrator",
              .remedy = fmt::format("wait for `ferry resume {}`", route.cluster)};
    default:
      return {.reason = "The queue is inactivated by the administrator",
              .remedy = fmt::format("wait for `badmin qact {}`, or bswitch the job", terms.queue)};
  }
}

// The obstacles that a line of the job's own queue makes.
Verdict byQueueRule(const QueueConfig& queue, const Terms& terms, const Route& route) {
  const Source source = route.list == nullptr ? queue.targetsSource : route.list->source;
  switch (route.obstacle) {
    case Obstacle::RemoteOnly:
      return {.reason = "The queue has HOSTS=none, so it only forwards",
              .source = queue.hostsSource,
              .remedy = "use a queue that has hosts"};
    case Obstacle::FwdUsers:
      return {.reason = fmt::format("User <{}> is not in FWD_USERS of queue <{}>", terms.user,
                                    queue.name),
              .source = source,
              .remedy = "add the user to FWD_USERS"};
    case Obstacle::AccountRefused:
      return {
          .reason = fmt::format("User <{}> is not in USERS of queue <{}>", terms.user, queue.name),
          .source = source,
          .remedy = "add the user to USERS"};
    case Obstacle::GroupUnknown:
      return groupUnknown(route.list == &queue.users ? "USERS" : "FWD_USERS", route.unknownGroup,
                          source);
    case Obstacle::NoPeer:
      return {.reason = "SNDJOBS_TO names a cluster that has no Peer section",
              .source = source,
              .remedy = "add the output of its `ferry card` to ferry.conf"};
    default:
      return {.reason =
                  "Remote queue is not configured to accept jobs from this cluster (RCVJOBS_FROM)",
              .source = source,
              .remedy = fmt::format("have a queue {} there whose RCVJOBS_FROM names this cluster",
                                    route.queue)};
  }
}

Verdict wordsFor(const Config& config, const Terms& terms, const Route& route) {
  if (route.refusal != nullptr) return *route.refusal;
  if (route.limit) return describe(*route.limit);
  switch (route.obstacle) {
    case Obstacle::None:
      return {.reason = "New job is waiting for scheduling"};
    case Obstacle::NoSlots:
      return noRoom(terms, route);
    case Obstacle::TooBig:
      return whyNever(route.room, terms);
    case Obstacle::NotChosen:
      if (!terms.reservation.empty()) {
        return {.reason = "The job's reservation is at another cluster",
                .remedy = "take the job out of it with `bmod -Un`"};
      }
      return {.reason = "The job's -clusters option leaves this cluster out",
              .remedy = "submit it again without that"};
    case Obstacle::LinkDown:
      if (!route.room.problem.empty()) {
        return {.reason = "The cluster's own scheduler does not answer",
                .detail = std::string(route.room.problem),
                .remedy = "bring Slurm or LSF up there"};
      }
      return {.reason = "Remote queue is disconnected",
              .remedy = "bring the link up; `ferry status` says what is known of it"};
    case Obstacle::QueueInactive:
      return stopped(config, terms, route);
    case Obstacle::NoQueue:
      return {.reason = fmt::format("Queue <{}> is no longer configured", terms.queue),
              .remedy = "put the queue back in lsb.queues, or kill the job"};
    default:
      return byQueueRule(*config.findQueue(terms.queue), terms, route);
  }
}

}  // namespace

Verdict explain(const Config& config, const Terms& terms, const Route& route) {
  Verdict verdict = wordsFor(config, terms, route);
  verdict.cluster = route.cluster;
  verdict.queue = route.queue;
  if (verdict.obstacle == Obstacle::None) verdict.obstacle = route.obstacle;
  return verdict;
}

}  // namespace ferry
