#include "gateway/policy/placement/explanation.h"

#include <fmt/core.h>

#include "gateway/policy/hosts/misfit.h"
#include "gateway/syntax/words.h"
#include "schema/logic/verdict_words.h"

namespace ferry {
namespace {

Verdict noRoom(const JobClass& jobClass, const Route& route) {
  if (route.keptForOthers) return because(Cause::SlotsKeptForOthers);
  const Room& room = route.room;
  Verdict verdict = whyNotNow(room, jobClass);
  verdict.backlogFull =
      room.hasBacklog && (room.backlogJobs == 0 || jobClass.tasks > room.backlogTasks);
  return verdict;
}

Verdict outsideWindow(const QueueConfig& queue) {
  std::vector<std::string> windows;
  for (const auto& [key, value] : queue.resources.settings) {
    if (key.ends_with("_WINDOW")) windows.push_back(fmt::format("{} = {}", key, value));
  }
  return withSource(because(Cause::OutsideWindow, syntax::join(windows, ", ")), queue.source);
}

Verdict stopped(const Config& config, const JobClass& jobClass, const Route& route) {
  switch (route.stopCause) {
    case StopCause::Window:
      return outsideWindow(*config.findQueue(jobClass.queue));
    case StopCause::Drained:
      return because(Cause::GatewayDrained);
    case StopCause::PeerDrained:
      return because(Cause::PeerDrained, route.cluster);
    default:
      return because(Cause::QueueInactive, jobClass.queue);
  }
}

Verdict keptByFiles(const Config& config, const JobClass& jobClass, const Route& route) {
  if (route.sight == FolderVisibility::Untested)
    return withSource(because(Cause::PeerTooOldForFiles), config.findPeer(route.cluster)->source);
  if (jobClass.inWorkspace && route.mobility == Mobility::Bound)
    return because(Cause::WorkspaceUnmountable);
  const bool home = route.sight == FolderVisibility::OtherHome;
  if (route.mobility == Mobility::Portable)
    return because(home ? Cause::HomeUnseenByCopy : Cause::FolderUnseenByCopy);
  return because(home ? Cause::HomeUnseen : Cause::FolderUnseen, route.cluster);
}

Verdict keptByCredentials(const Credentials& credentials) {
  if (!credentials.used.empty()) return because(Cause::UsesCredential, credentials.used);
  return because(Cause::HoldsCredential, credentials.names.front(),
                 syntax::join(credentials.names, ", "));
}

// Explains the obstacles that come from the configuration of the job's own queue.
Verdict byQueueRule(const Config& config, const JobClass& jobClass, const Route& route) {
  const QueueConfig& queue = *config.findQueue(jobClass.queue);
  const Source source = route.list == nullptr ? queue.targetsSource : route.list->source;
  switch (route.obstacle) {
    case Obstacle::RemoteOnly:
      return withSource(because(Cause::QueueOnlyForwards), queue.hostsSource);
    case Obstacle::FwdUsers:
      return withSource(because(Cause::NotInFwdUsers, jobClass.user, queue.name), source);
    case Obstacle::AccountRefused:
      return withSource(because(Cause::NotInQueueUsers, jobClass.user, queue.name), source);
    case Obstacle::GroupUnknown:
      return groupUnknown(route.list == &queue.users ? "USERS" : "FWD_USERS", route.unknownGroup,
                          source);
    case Obstacle::NoPeer:
      return withSource(because(Cause::NoPeerSection), source);
    default:
      return withSource(because(Cause::NotInRcvJobsFrom, route.queue, config.cluster), source);
  }
}

Verdict causeOf(const Config& config, const JobClass& jobClass, const Route& route) {
  if (route.refusal != nullptr) return *route.refusal;
  if (route.limit) return describe(*route.limit);
  switch (route.obstacle) {
    case Obstacle::None:
      return because(Cause::AwaitsScheduling);
    case Obstacle::NoSlots:
      return noRoom(jobClass, route);
    case Obstacle::TooBig:
      return whyNever(route.room, jobClass);
    case Obstacle::NotChosen:
      return because(jobClass.reservation.empty() ? Cause::LeftOutByClusters
                                                  : Cause::ReservationElsewhere);
    case Obstacle::LinkDown:
      return route.room.problem.empty() ? because(Cause::LinkDown)
                                        : because(Cause::BackendDown, route.room.problem);
    case Obstacle::QueueInactive:
      return stopped(config, jobClass, route);
    case Obstacle::Files:
      return keptByFiles(config, jobClass, route);
    case Obstacle::Credentials:
      return withSource(keptByCredentials(jobClass.credentials),
                        config.findPeer(route.cluster)->source);
    case Obstacle::NoQueue:
      return because(Cause::QueueGone, jobClass.queue);
    default:
      return byQueueRule(config, jobClass, route);
  }
}

}  // namespace

Verdict explain(const Config& config, const JobClass& jobClass, const Route& route) {
  return withPlace(causeOf(config, jobClass, route), route.cluster, route.queue);
}

}  // namespace ferry
