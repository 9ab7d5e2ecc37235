#include "gateway/core/origin/origin_reconciler.h"

#include <fmt/core.h>

#include <utility>

#include "gateway/policy/admission/admission.h"
#include "schema/bounds.h"
#include "schema/logic/slurm_ids.h"

namespace ferry {
namespace {

// No real cluster has given out more ids, and a peer's mistake must not use them up.
constexpr JobId kHighestPlausibleId{std::uint64_t{1} << 48U};

constexpr std::uint64_t kMostIdsBehind = std::uint64_t{1} << 24U;
constexpr std::uint64_t kHighestIdInSpool = std::uint64_t{1} << 32U;

}  // namespace

void OriginReconciler::begin(const std::string& executor, JobId highestIdSeen) {
  // This comes before any job is adopted, so that one which needs a new id does not take another's.
  if (highestIdSeen <= kHighestPlausibleId) jobs_.skipIds(highestIdSeen);
  listed_.erase(executor);
  // If this store is the rewound one, any of its jobs may have run there and been released since.
  Inquiry inquiry;
  for (const Job& job : jobs_.all()) {
    if (job.index == 0) inquiry.jobs.push_back(job.id);
    if (inquiry.jobs.size() == bounds::kJobsPerRequest)
      router_.send(executor, std::exchange(inquiry, {}));
  }
  if (!inquiry.jobs.empty()) router_.send(executor, std::move(inquiry));
}

void OriginReconciler::apply(const std::string& executor, Holding holding) {
  const AttemptKey key = holding.key;
  const Phase phase = holding.execution.phase;
  const Job* job = jobForHolding(executor, holding);
  if (job == nullptr) return reports_.dismiss(executor, key, phase);
  listed_[executor].insert(key);
  // A Report follows, which has the cause.
  if (phase == Phase::Returned) return;
  // Either the executor has forgotten a start and must not make another, or the recall was dropped
  // with the outbox.
  if (!hasStarted(phase) && (hasStarted(phaseOf(*job)) || tables_.recalls.contains(job->key())))
    dispatcher_.tell(*job, {.intent = Intent::Recall});
  if (job->intent != Intent::Run || (phase == Phase::Suspended && !job->adopted))
    dispatcher_.tell(*job, {.intent = job->intent, .reason = job->killedBy});
  reports_.apply(executor, Report{key, std::move(holding.execution)});
}

void OriginReconciler::end(const std::string& executor) {
  const std::set<AttemptKey> listed = std::move(listed_[executor]);
  listed_.erase(executor);
  for (const Job* job : jobs_.placedAt(executor)) {
    const AttemptKey key = job->placement->key;
    if (listed.contains(key)) continue;
    // Its output cannot be read until the executor has found the attempt again and reported its
    // end.
    if (phaseOf(*job) == Phase::Ended) {
      Placement placement = *job->placement;
      placement.execution.phase = Phase::Running;
      jobs_.setPlacement(*job, std::move(placement));
    }
    Forward forward = dispatcher_.forwardOf(*job);
    forward.mayHaveRun = true;
    router_.send(executor, std::move(forward));
    if (job->intent != Intent::Run)
      router_.send(executor, Control{key, job->intent, job->killedBy});
  }
  router_.send(executor, Reconciled{});
}

bool OriginReconciler::takeStray(const Holding& holding) {
  // A user can forge a spool folder, so it may stand only for a job of that user's.
  const std::optional<JobId> known = ledger_.findToken(holding.spec.token);
  const std::optional<JobView> job = known ? jobs_.lookUp({*known}) : std::nullopt;
  if (job && job->spec.jobClass->user != holding.spec.jobClass->user) return false;
  // Nor may it use up the ids. Only a new store can be far behind the spool.
  const JobId last = ledger_.identity().lastJobId;
  if (holding.key.id.value > (last ? last.value + kMostIdsBehind : kHighestIdInSpool)) return false;
  return jobForHolding(context_.cluster(), holding) != nullptr;
}

const Job* OriginReconciler::jobForHolding(const std::string& executor, const Holding& holding) {
  const AttemptKey& key = holding.key;
  if (const Job* placed = jobs_.findPlaced(key))
    return placed->placement->cluster == executor ? placed : nullptr;
  if (key.origin != context_.cluster() || !key.id || !key.attempt || key.id > kHighestPlausibleId ||
      !findFault(holding.spec, holding.details).empty()) {
    return nullptr;
  }
  const Job* job = jobForToken(holding);
  if (job == nullptr || job->elements || key.epoch != job->epoch || key.attempt <= job->lastAttempt)
    return nullptr;

  // This store was rewound to before the attempt was made, so the attempt replaces any that it
  // knows.
  if (job->placement) dispatcher_.disown(*job, EndReason::Admin);
  // How the job was sent is lost. As a portable one it is given its inputs, and is DONE only with
  // its results.
  const Placement placement{
      .key = key,
      .cluster = executor,
      .queue = holding.queue.substr(0, bounds::kNameBytes),
      .time = context_.now().wall,
      .mobility = executor == context_.cluster() ? Mobility::Unstated : Mobility::Portable};
  jobs_.update(*job, [&](Job& record) {
    // If a requeue was under way, this attempt shows that it was carried out.
    if (record.afterwards != AfterKill::End) record.intent = Intent::Run;
    record.afterwards = AfterKill::End;
    record.gate = nullptr;
    record.lastAttempt = key.attempt;
    record.placement = std::make_shared<const Placement>(placement);
    if (isForwarded(record))
      addEvent(record.events.edit(), {placement.time, EventKind::Forwarded, executor});
  });
  return job;
}

const Job* OriginReconciler::jobForToken(const Holding& holding) {
  const std::optional<JobId> known = ledger_.findToken(holding.spec.token);
  const JobKey key{known ? *known : adopt(holding).id, holding.key.index};
  if (jobs_.has(key)) return &jobs_.takeOut(key);
  // An adopted array has no list of indexes, and learns of its elements one by one.
  const std::optional<JobView> whole = jobs_.lookUp({key.id});
  if (!whole || !whole->array || !whole->adopted || ledger_.findEnded(key.ref())) return nullptr;
  return &jobs_.add(elementOf(*jobs_.reopenArray(key.id), key.index));
}

const Job& OriginReconciler::adopt(const Holding& holding) {
  const JobId wanted = holding.key.id;
  // Since the store lost the job, ids have been given out in order. So if its own id is still free,
  // those that it reserves are free too.
  const bool taken = jobs_.find({wanted}) != nullptr || ledger_.isIdTaken(wanted);
  const JobId id = taken ? jobs_.takeId(holding.details) : wanted;
  jobs_.skipIds(lastIdOf(id, holding.details));
  turn_.warn(taken
                 ? fmt::format("id {} was given to two jobs; the earlier one is now job {}",
                               wanted.value, id.value)
                 : fmt::format("job {} was missing from the store, and is taken back in", id.value),
             {.job = std::to_string(id.value)});
  Job job{.id = id, .epoch = holding.key.epoch, .spec = holding.spec, .adopted = true};
  job.spec.script = job.spec.environment = job.spec.screenedEnvironment = {};
  // A peer never chooses a path here, so the output is kept by the gateway and written to no file.
  JobDetails details = holding.details;
  details.output = details.error = {};
  ledger_.addSubmission({id, holding.spec.token, std::move(details)});
  if (holding.key.index != 0) job.elements = std::make_shared<const Elements>();
  return jobs_.add(std::move(job));
}

}  // namespace ferry
