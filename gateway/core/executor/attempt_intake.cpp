#include "gateway/core/executor/attempt_intake.h"

#include <algorithm>
#include <utility>

#include "gateway/core/executor/attempt_views.h"
#include "gateway/core/executor/launch_inputs.h"
#include "gateway/policy/admission/admission.h"
#include "gateway/policy/placement/explanation.h"
#include "schema/bounds.h"
#include "schema/logic/content.h"
#include "schema/logic/slurm_ids.h"
#include "schema/logic/verdict_words.h"

namespace ferry {
namespace {

std::optional<Verdict> refuseIfMalformed(const Forward& forward) {
  std::string fault = findFault(forward.spec, forward.details);
  if (forward.queue.size() > bounds::kNameBytes) fault = "The queue's name is too long";
  for (const std::string& account : forward.runAs) {
    if (account.size() > bounds::kNameBytes) fault = "An account's name is too long";
  }
  if (fault.empty()) return std::nullopt;
  return because(Cause::JobUnreadable, fault);
}

bool lacksImage(const Container& container) { return container.isSet() && container.image.empty(); }

// Whether waiting here would not help.
bool isPermanent(const Verdict& verdict) {
  return verdict.obstacle == Obstacle::TooBig || verdict.obstacle == Obstacle::NotReceiving ||
         verdict.obstacle == Obstacle::AccountRefused;
}

}  // namespace

std::optional<Holding> findReleased(const Ledger& ledger, const JobRef& job) {
  std::optional<JobView> ended = ledger.findEnded(job);
  if (!ended || !ended->placement) return std::nullopt;
  Placement& placement = *ended->placement;
  if (placement.execution.result)
    placement.execution.result->delivered = ended->kept.problem.empty();
  return Holding{placement.key, std::move(ended->spec), ended->details.value_or(JobDetails{}),
                 placement.queue, std::move(placement.execution)};
}

void AttemptIntake::receive(const std::string& origin, Forward forward,
                            std::vector<Content> contents) {
  const AttemptKey key = forward.key;
  const AttemptEntry* known = attempts_.findFrom(origin, key);
  if (key.origin != origin) return;
  Channel& channel = *router_.find(origin);
  channel.noteJobId(lastIdOf(key.id, forward.details));
  forward.withdrawn |= channel.takeKillAhead(key);
  if (known != nullptr) {
    if (known->phase() != Phase::Unset) lifecycle_.report(*known);
    return;
  }
  // An origin that was rewound may send a job that has already run here.
  if (std::optional<Holding> ended = findReleased(ledger_, key.job());
      ended && ended->key.epoch == key.epoch && ended->key.attempt >= key.attempt)
    return router_.send(origin, Report{key, std::move(ended->execution)});

  // If this store was rewound, it may have lost the first copy of a message that is sent again.
  const bool inDoubt = forward.mayHaveRun || channel.isResending();
  if (forward.withdrawn && !inDoubt) return lifecycle_.refuse(key, std::nullopt);
  const Rules& rules = context_.rules();
  std::optional<Verdict> refusal = refuseIfMalformed(forward);
  // The rules are for jobs that have not started, so in doubt they wait until that is known.
  if (!refusal && !inDoubt) refusal = rules.refuseSender(origin, forward.queue);
  if (!refusal && !inDoubt) refusal = rules.refuseNewJob(forward.queue);
  if (!refusal && !inDoubt &&
      lacksImage(containerAt(context_.config(), forward.queue, forward.details)))
    refusal = because(Cause::RemoteQueueUnsupported, "its CONTAINER needs LSB_CONTAINER_IMAGE");
  if (refusal) return lifecycle_.refuse(key, std::move(refusal));
  std::variant<std::string, Verdict> account = rules.accountFor(forward);
  if (auto* unmapped = std::get_if<Verdict>(&account))
    return lifecycle_.refuse(key, std::move(*unmapped));
  store(std::move(forward), std::get<std::string>(std::move(account)), inDoubt,
        std::move(contents));
}

void AttemptIntake::store(Forward forward, std::string account, bool inDoubt,
                          std::vector<Content> contents) {
  const PeerConfig* peer = context_.config().findPeer(forward.key.origin);
  AttemptEntry& entry = attempts_.add(
      {.key = forward.key,
       .spec = std::move(forward.spec),
       .details = std::move(forward.details),
       .queue = std::move(forward.queue),
       .sharedFiles = forward.sharedFiles && peer != nullptr && peer->sharedFiles,
       .received = context_.now().wall,
       .arrivedAfter = ledger_.identity().lastJobId,
       .execution = {.account = std::move(account)},
       .intent = forward.mayHaveRun || forward.withdrawn ? Intent::Recall : Intent::Run,
       .mayHaveRun = inDoubt,
       .mobility = forward.mobility,
       .foldersUnseen = forward.foldersUnseen});
  // The hash is worked out here, since a peer's could make its bytes stand for another job's
  // script.
  for (Content& content : contents) {
    const ContentRef named = contentRefOf(content.bytes);
    ledger_.offerContent({named.hash, std::move(content.bytes)});
  }
  driver_.drive(entry);
}

void AttemptIntake::takeStray(const JobManifest& manifest) {
  // A user can forge a folder, so the intent is Recall: one that no runner has claimed is never
  // launched.
  AttemptEntry& entry =
      attempts_.add({.key = manifest.key,
                     .spec = manifest.spec,
                     .details = manifest.details,
                     .queue = manifest.queue,
                     .received = context_.now().wall,
                     .account = manifest.account,
                     .execution = {.phase = Phase::Starting, .account = manifest.account.name},
                     .intent = Intent::Recall,
                     .prepared = true,
                     .tasks = manifest.tasks,
                     .confinedToGpus = manifest.confinedToGpus,
                     .gpus = manifest.gpus});
  entry.drive.needsInspection = true;
}

void AttemptIntake::startOwn(Forward forward, bool toWait) {
  const std::shared_ptr<const JobClass> jobClass = forward.spec.jobClass;
  const Account* account = context_.rules().directory.findAccount(jobClass->user);
  if (account == nullptr) return lifecycle_.refuse(forward.key, because(Cause::OwnAccountUnknown));
  if (auto refusal = context_.rules().whyNotServed(*account))
    return lifecycle_.refuse(forward.key, std::move(refusal));
  const std::uint32_t tasks = jobClass->maxTasks;
  const std::optional<Extension> extension = firstExtension(context_.config(), *jobClass);
  std::shared_ptr<const Demand> demand =
      demandOf(context_, tables_, ledger_, *withTasks(jobClass, tasks), extension,
               DemandHosts::LessPlacedJobs);
  const GpuTable& gpus = tables_.capacity.local.gpus();
  AttemptEntry& entry = attempts_.add(
      {.key = std::move(forward.key),
       .spec = std::move(forward.spec),
       .details = std::move(forward.details),
       .queue = std::move(forward.queue),
       .sharedFiles = true,
       .received = context_.now().wall,
       .account = *account,
       .execution = {.phase = Phase::Starting, .account = account->name, .extension = extension},
       .tasks = tasks,
       .confinedToGpus = !gpus.empty(),
       .gpus = gpus.choose(*withTasks(jobClass, tasks))});
  entry.drive.launch.demand = std::move(demand);
  if (toWait) lifecycle_.noteQueued(entry, "");
  driver_.drive(entry);
}

std::shared_ptr<const JobClass> AttemptIntake::startReceived(QueuePosition position,
                                                             const Route& route) {
  AttemptEntry& entry = *attempts_.find(attempts_.at(position).attempt.key);
  const std::uint32_t tasks = grown(tables_.placementInputs(), *entry.jobClass, route).tasks;
  const std::optional<Extension> extension = firstExtension(context_.config(), *entry.jobClass);
  entry.drive.launch.demand =
      demandOf(context_, tables_, ledger_, *withTasks(entry.jobClass, tasks), extension,
               DemandHosts::LessPlacedJobs);
  const GpuTable& gpus = tables_.capacity.local.gpus();
  attempts_.update(entry, [&](Attempt& record) {
    record.confinedToGpus = !gpus.empty();
    record.gpus = gpus.choose(*withTasks(entry.jobClass, tasks));
    record.execution.extension = extension;
    record.execution.phase = Phase::Starting;
    if (tasks > entry.jobClass->tasks) record.tasks = tasks;
  });
  if (route.mayWait) lifecycle_.noteQueued(entry, "");
  driver_.drive(entry);
  return entry.jobClass;
}

void AttemptIntake::answerNewcomers() {
  std::vector<AttemptKey> newcomers = admission_.takeNewcomers();
  // If the backlog is overfull, the last to come is the first to go back.
  std::ranges::reverse(newcomers);
  for (const AttemptKey& key : newcomers) {
    AttemptEntry* entry = attempts_.find(key);
    if (entry == nullptr || entry->phase() != Phase::Waiting || entry->attempt.mayHaveRun) continue;
    if (entry->isStaging() && entry->drive.inputs.isPromised) continue;
    Verdict verdict = entry->awaitsInputs() && attempts_.mayStart(entry->attempt)
                          ? whyNoSlots(*entry)
                          : whyWaiting(context_, tables_, attempts_, *entry);
    if (isPermanent(verdict) || isOverBacklog(*entry->jobClass)) {
      driver_.giveBack(*entry, std::move(verdict));
    } else {
      lifecycle_.report(*entry);
    }
  }
}

void AttemptIntake::recheckWaiting() {
  for (AttemptEntry* entry : attempts_.sentBy()) {
    const Attempt& attempt = entry->attempt;
    LaunchProgress& launch = entry->drive.launch;
    if (attempts_.inBackendQueue().contains(attempt.key)) {
      lifecycle_.noteQueued(*entry, launch.backendReason);
      driver_.drive(*entry);
    } else if (entry->phase() == Phase::Starting && !isOwn(context_, attempt) &&
               launch.step != LaunchStep::Submitted && !launch.refusal &&
               context_.rules().drains(attempt.key.origin)) {
      // Its launch may take a while yet, and a drain should not wait for that.
      launch.refusal = context_.rules().refuseIfStopped(attempt.key.origin, attempt.queue);
      driver_.drive(*entry);
    }
    recheckHeld(*entry);
  }
}

void AttemptIntake::recheckAccounts() {
  for (AttemptEntry* entry : attempts_.sentBy()) recheckHeld(*entry);
}

void AttemptIntake::recheckHeld(AttemptEntry& entry) {
  if (entry.phase() != Phase::Waiting || entry.attempt.mayHaveRun) return;
  std::optional<Verdict> refusal = admission_.recheck(entry.attempt);
  if (!refusal && (entry.inBacklog || entry.isStaging())) {
    if (Verdict verdict = whyNoSlots(entry); isPermanent(verdict)) refusal = std::move(verdict);
  }
  if (refusal) driver_.giveBack(entry, std::move(refusal));
}

// If there are free slots, other jobs must be expected to take them.
Verdict AttemptIntake::whyNoSlots(const AttemptEntry& entry) const {
  const Route here = routeHere(tables_.placementInputs(), *entry.jobClass);
  if (here.obstacle != Obstacle::None) return explain(context_.config(), *entry.jobClass, here);
  return withPlace(because(Cause::OtherInputsTravel), context_.cluster(), entry.attempt.queue);
}

bool AttemptIntake::isOverBacklog(const JobClass& jobClass) const {
  const std::string& queue = jobClass.queue;
  const QueueConfig* config = context_.config().findQueue(queue);
  const std::optional<Load> cap =
      config == nullptr ? std::nullopt : backlogCap(context_.config(), *config);
  const QueueLoad load = tables_.capacity.local.load(queue);
  // A job may wait for its reservation even where the queue has no backlog.
  if (!jobClass.reservation.empty()) return load.forReservations.jobs > kDefaultBacklog;
  return !cap || load.held.jobs + load.receivedInBackend.jobs > cap->jobs ||
         load.held.tasks + load.receivedInBackend.tasks > cap->tasks;
}

}  // namespace ferry
