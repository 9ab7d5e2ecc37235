#include "gateway/policy/placement/explanation.h"

#include <fmt/core.h>

#include "gateway/policy/hosts/misfit.h"
#include "gateway/syntax/words.h"

namespace ferry {
namespace {

Verdict noRoom(const JobClass& jobClass, const Route& route) {
  if (route.keptForOthers) {
    return {
        .reason =
            "The free slots are kept for a planned job or a reservation, which this job would "
            "delay",
        .remedy = "give it a run limit (-W) that ends sooner; `bjobs -plan` and `brsvs` say when"};
  }
  Verdict verdict = whyNotNow(route.room, jobClass);
  if (route.room.hasBacklog &&
      (route.room.backlogJobs == 0 || jobClass.tasks > route.room.backlogTasks)) {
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

Verdict stopped(const Config& config, const JobClass& jobClass, const Route& route) {
  switch (route.stopCause) {
    case StopCause::Window:
      return outsideWindow(*config.findQueue(jobClass.queue));
    case StopCause::Drained:
      return {.reason = "The gateway is drained by the administrator",
              .remedy = "wait for `ferry resume`"};
    case StopCause::PeerDrained:
      return {.reason = "The remote cluster is drained by the administrator",
              .remedy = fmt::format("wait for `ferry resume {}`", route.cluster)};
    default:
      return {
          .reason = "The queue is inactivated by the administrator",
          .remedy = fmt::format("wait for `badmin qact {}`, or bswitch the job", jobClass.queue)};
  }
}

Verdict keptByFiles(const Config& config, const Route& route) {
  const Source& source = config.findPeer(route.cluster)->source;
  if (route.sight == Sight::Untested) {
    return {.reason = "The remote gateway's release is too old to keep this job's files safe",
            .source = source,
            .remedy =
                "upgrade it; until then SHARED_FS = Y, if both see the same files, lets jobs "
                "without -f and -cwd go"};
  }
  const std::string unseen =
      fmt::format("The remote cluster does not see {}",
                  route.sight == Sight::OtherHome ? "the user's home folder" : "the job's folder");
  if (route.mobility == Mobility::Portable) {
    return {.reason = unseen + ", and -f has the job use a file of its user's by an absolute path",
            .remedy = R"(give each REMOTE a relative name: bsub -f "/path/INPUT > INPUT" ...)"};
  }
  return {.reason = unseen + ", and the job is not portable",
          .remedy =
              fmt::format(R"(name its files to make it portable: bsub -f "INPUT >" -f "RESULT <" )"
                          "...; if it needs none: bmod -clusters {} JOB",
                          route.cluster)};
}

Verdict keptByCredentials(const Config& config, const JobClass& jobClass, const Route& route) {
  const Credentials& credentials = jobClass.credentials;
  const bool used = !credentials.used.empty();
  const std::string& name = used ? credentials.used : credentials.names.front();
  const std::string others =
      used ? "" : fmt::format(R"(, or -env "all, ~{}" to drop it; make it portable with -f)", name);
  return {.reason = used ? "The job uses a variable that looks like a credential, which stays here"
                         : "A variable that looks like a credential stays here, and the job is not "
                           "portable",
          .detail = used ? name : syntax::join(credentials.names, ", "),
          .source = config.findPeer(route.cluster)->source,
          .remedy =
              fmt::format(R"(submit it with -env "all, {}" to send it{}; or set SEND_SECRETS = Y )"
                          "for that peer",
                          name, others)};
}

// The obstacles that a line of the job's own queue makes.
Verdict byQueueRule(const QueueConfig& queue, const JobClass& jobClass, const Route& route) {
  const Source source = route.list == nullptr ? queue.targetsSource : route.list->source;
  switch (route.obstacle) {
    case Obstacle::RemoteOnly:
      return {.reason = "The queue has HOSTS=none, so it only forwards",
              .source = queue.hostsSource,
              .remedy = "use a queue that has hosts"};
    case Obstacle::FwdUsers:
      return {.reason = fmt::format("User <{}> is not in FWD_USERS of queue <{}>", jobClass.user,
                                    queue.name),
              .source = source,
              .remedy = "add the user to FWD_USERS"};
    case Obstacle::AccountRefused:
      return {.reason =
                  fmt::format("User <{}> is not in USERS of queue <{}>", jobClass.user, queue.name),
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

Verdict wordsFor(const Config& config, const JobClass& jobClass, const Route& route) {
  if (route.refusal != nullptr) return *route.refusal;
  if (route.limit) return describe(*route.limit);
  switch (route.obstacle) {
    case Obstacle::None:
      return {.reason = "New job is waiting for scheduling"};
    case Obstacle::NoSlots:
      return noRoom(jobClass, route);
    case Obstacle::TooBig:
      return whyNever(route.room, jobClass);
    case Obstacle::NotChosen:
      if (!jobClass.reservation.empty()) {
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
      return stopped(config, jobClass, route);
    case Obstacle::Files:
      return keptByFiles(config, route);
    case Obstacle::Credentials:
      return keptByCredentials(config, jobClass, route);
    case Obstacle::NoQueue:
      return {.reason = fmt::format("Queue <{}> is no longer configured", jobClass.queue),
              .remedy = "move the job with bswitch, or put the queue back in lsb.queues"};
    default:
      return byQueueRule(*config.findQueue(jobClass.queue), jobClass, route);
  }
}

}  // namespace

Verdict explain(const Config& config, const JobClass& jobClass, const Route& route) {
  Verdict verdict = wordsFor(config, jobClass, route);
  verdict.cluster = route.cluster;
  verdict.queue = route.queue;
  if (verdict.obstacle == Obstacle::None) verdict.obstacle = route.obstacle;
  return verdict;
}

}  // namespace ferry
