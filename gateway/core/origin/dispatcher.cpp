#include "gateway/core/origin/dispatcher.h"

#include <utility>

#include "gateway/core/origin/conclusions.h"
#include "gateway/core/origin/screening.h"
#include "schema/logic/file_copies.h"

namespace ferry {
namespace {

// The runner of 0.2.0 takes any folder with the job's path for the job's own. A path that nobody
// can enter makes it use a private folder instead, and report whether files were left there.
constexpr const char* kFolderThatCannotExist = "/dev/null/private";

bool comparesNoFolders(const PeerCapacity* peer) {
  return peer != nullptr && peer->summary() && peer->summary()->revision < kFolderRevision;
}

}  // namespace

Forward Dispatcher::place(JobKey key, const Route& route) {
  const Job& job = jobs_.takeOut(key);
  // The route points into the job's class, so it is read before the job changes.
  Placement placement{.key = {.origin = context_.cluster(),
                              .epoch = job.epoch,
                              .id = key.id,
                              .index = key.index,
                              .attempt = job.lastAttempt.next()},
                      .cluster = std::string(route.cluster),
                      .queue = std::string(route.queue),
                      .time = context_.now().wall,
                      .mobility = route.mobility};
  if (const PeerConfig* peer = context_.config().findPeer(route.cluster))
    placement.withCredentials = peer->sendsSecrets;
  const JobClass& jobClass = *job.spec.jobClass;
  if (needsItsFolders(jobClass, route.mobility))
    tables_.capacity.sight.noteTried({placement.cluster, placement.queue}, jobClass,
                                     context_.now().steady);
  if (jobClass.maxTasks > jobClass.tasks)
    placement.tasks = grown(tables_.placementInputs(), jobClass, route).tasks;
  jobs_.update(job, [&](Job& record) {
    if (!route.local)
      addEvent(record.events.edit(), {placement.time, EventKind::Forwarded, placement.cluster});
    record.lastAttempt = placement.key.attempt;
    record.placement = std::make_shared<const Placement>(std::move(placement));
  });
  // The array's next element enters the backlog at once, so that it keeps its turn in this pass of
  // the scheduler.
  if (key.index != 0) jobs_.applyArrayLimit(key.id);
  return forwardOf(job);
}

Forward Dispatcher::forwardOf(const Job& job) const {
  const Placement& placement = *job.placement;
  const PeerConfig* peer = context_.config().findPeer(placement.cluster);
  Forward forward{.key = placement.key,
                  .spec = job.spec,
                  .details = ledger_.detailsOf(job.id),
                  .queue = placement.queue,
                  .runAs = context_.rules().exportsOf(job.spec.jobClass->user, placement.cluster),
                  .sharedFiles = peer != nullptr && peer->sharedFiles,
                  .mobility = placement.mobility};
  const auto restarts = std::ranges::count(*job.events, EventKind::Started, &JobEvent::kind);
  if (restarts > 0 && forward.details->slurm)
    forward.details.edit().slurm->variables.push_back("SLURM_RESTART_COUNT=" +
                                                      std::to_string(restarts));
  const bool leaves = isForwarded(job);
  if (placement.tasks > 0 || (leaves && job.spec.jobClass->credentials != Credentials{})) {
    JobClass jobClass = *job.spec.jobClass;
    if (placement.tasks > 0) jobClass.maxTasks = placement.tasks;
    if (leaves) jobClass.credentials = {};
    forward.spec.jobClass = std::make_shared<const JobClass>(std::move(jobClass));
  }
  if (!leaves) return forward;
  forward.foldersUnseen = job.spec.jobClass->inWorkspace &&
                          tables_.capacity.sight.isFolderUnseen(
                              {placement.cluster, placement.queue}, *job.spec.jobClass);
  forward.spec.environment = environmentFor(job.spec, placement);
  forward.spec.screenedEnvironment = {};
  forward.details.edit().programVariables.clear();
  if (comparesNoFolders(tables_.capacity.findPeer(placement.cluster))) {
    // The peer may be upgraded before this arrives, and must then act as it would have before.
    forward.mobility = Mobility::Unstated;
    if (!forward.sharedFiles) forward.details.edit().workDir = kFolderThatCannotExist;
  }
  return forward;
}

std::vector<Route> Dispatcher::otherRoutes(const Job& job) const {
  PlacementInputs inputs = tables_.placementInputs();
  const std::shared_ptr<const JobClass> placed = placedJobClass(job);
  if (isForwarded(job)) inputs.givenUp = {Stage::Forwarded, placed.get(), job.placement->cluster};
  inputs.isPlaced = true;
  std::vector<Route> routes = routesFor(inputs, *job.spec.jobClass);
  std::erase_if(routes,
                [&](const Route& route) { return route.cluster == job.placement->cluster; });
  closeLimited(inputs, *job.spec.jobClass, routes);
  return routes;
}

void Dispatcher::recall(const Job& job, const Route& towards) {
  jobs_.requalify(job.key(), {job.id, job.index + 1}, [&] {
    tables_.recalls.begin(job.key(), job.placement->cluster, job.spec.jobClass, towards,
                          context_.backendQueueOf(towards.queue), context_.now().steady);
  });
  tables_.changes.readvertise();
  tell(job, {.intent = Intent::Recall});
}

bool Dispatcher::callBack(const Job& job) {
  // Any intent other than Run already brings back a job that has not started.
  if (!job.placement || hasStarted(phaseOf(job)) || job.intent != Intent::Run || job.adopted)
    return false;
  tell(job, {.intent = Intent::Recall});
  return true;
}

void Dispatcher::tell(const Job& job, Control control) {
  const Placement& placement = *job.placement;
  control.key = placement.key;
  control.paused = placement.paused;
  if (Channel* channel = router_.find(placement.cluster);
      channel != nullptr && control.intent != Intent::Run)
    channel->withdraw(placement.key);
  router_.send(placement.cluster, std::move(control));
}

void Dispatcher::disown(const Job& job, EndReason reason) {
  const WallTime now = context_.now().wall;
  if (phaseOf(job) != Phase::Ended) {
    charge(job, {.time = now});
    return tell(job, {.intent = Intent::Kill, .reason = reason, .signal = kSignalKill});
  }
  router_.send(
      job.placement->cluster,
      Release{.key = job.placement->key, .keepOutput = true, .conclusion = {JobState::Pending}});
  // Part of a large result may have been copied here already.
  const Account* owner = context_.rules().directory.findAccount(job.spec.jobClass->user);
  if (owner != nullptr && (job.spec.jobClass->copiesFiles || job.spec.jobClass->inWorkspace)) {
    ledger_.write(CleanupTask{now + context_.config().cleanPeriod, CleanupKind::RemoveKeptOutput,
                              job.placement->key, *owner});
  }
}

void Dispatcher::tellConclusion(JobKey job, const Placement& placement) {
  sendConclusion(router_, placement.cluster, placement.key,
                 conclusionOf(jobs_, job, placement.key.epoch));
}

void Dispatcher::charge(const Job& job, const RunResult& result) {
  tables_.charge(
      {placedJobClass(job).get(), isForwarded(job), startTimeOf(job.placement->execution)}, result,
      ledger_);
}

void Dispatcher::followStoppedQueues() {
  const Rules& rules = context_.rules();
  for (const Job* job : jobs_.placedAt()) {
    if (rules.startsNothing(job->spec.jobClass->queue) ||
        rules.drainedPeers.contains(job->placement->cluster))
      callBack(*job);
  }
}

void Dispatcher::followRunWindows() {
  for (const Job* job : jobs_.placedAt()) {
    const bool paused = context_.rules().pausedQueues.contains(job->spec.jobClass->queue);
    if (!isForwarded(*job) || phaseOf(*job) == Phase::Ended || job->placement->paused == paused)
      continue;
    Placement placement = *job->placement;
    placement.paused = paused;
    jobs_.setPlacement(*job, std::move(placement));
    tell(*job, {.intent = hasStarted(phaseOf(*job)) ? Intent::Unchanged : Intent::Recall});
  }
}

}  // namespace ferry
