// The origin's side of reconciling: it compares what an executor holds with what it placed there.
#include <fmt/core.h>

#include <utility>

#include "gateway/core/origin/forwarding.h"
#include "gateway/core/origin/origin.h"
#include "gateway/policy/admission/admission.h"
#include "schema/bounds.h"

namespace ferry {
namespace {

// No real cluster has given out more, and a peer's slip must not use up the ids.
constexpr JobId kHighestPlausibleId{std::uint64_t{1} << 48U};

constexpr std::uint64_t kMostIdsBehind = std::uint64_t{1} << 24U;
constexpr std::uint64_t kHighestIdInSpool = std::uint64_t{1} << 32U;

}  // namespace

void Origin::beginReconciling(const std::string& executor, JobId highestIdSeen) {
  // Before any job is taken back in, so that one which needs a new id does not take another's.
  if (highestIdSeen > context_.identity.lastJobId && highestIdSeen <= kHighestPlausibleId)
    takeId(highestIdSeen);
  held_.erase(executor);
  // If this store is the rewound one, any of these may have run there and been released since.
  Inquiry inquiry;
  for (const auto& [key, job] : jobs_) {
    if (key.index == 0) inquiry.jobs.push_back(key.id);
    if (inquiry.jobs.size() == bounds::kJobsPerRequest)
      router_.send(executor, std::exchange(inquiry, {}));
  }
  if (!inquiry.jobs.empty()) router_.send(executor, std::move(inquiry));
}

bool Origin::takeStray(const Holding& holding) {
  // A user can forge a spool folder, but only for a job of their own.
  const std::optional<JobId> known = context_.ledger.findToken(holding.spec.token);
  const std::optional<JobView> job = known ? lookUp({*known}) : std::nullopt;
  if (job && job->spec.jobClass->user != holding.spec.jobClass->user) return false;
  // Nor may it use up the ids: only a new store can be far behind.
  const JobId last = context_.identity.lastJobId;
  if (holding.key.id.value > (last ? last.value + kMostIdsBehind : kHighestIdInSpool)) return false;
  return jobForHolding(context_.cluster(), holding) != nullptr;
}

void Origin::apply(const std::string& executor, Holding holding) {
  const AttemptKey key = holding.key;
  const Phase phase = holding.execution.phase;
  Job* job = jobForHolding(executor, holding);
  if (job == nullptr) {
    dismiss(executor, key, phase);
    return;
  }
  held_[executor].insert(key);
  // A Report follows with the cause.
  if (phase == Phase::Returned) return;
  if (!hasStarted(phase) && (hasStarted(phaseOf(*job)) || context_.recalls.contains(job->key()))) {
    // The executor has forgotten a start and must not make another, or the outbox lost the recall.
    tellExecutor(*job, {.intent = Intent::Recall});
  }
  if (job->intent != Intent::Run || (phase == Phase::Suspended && !job->adopted)) {
    tellExecutor(*job, {.intent = job->intent, .reason = job->killedBy});
  }
  apply(executor, Report{key, std::move(holding.execution)});
}

Job* Origin::jobForHolding(const std::string& executor, const Holding& holding) {
  const AttemptKey& key = holding.key;
  if (const Job* placed = findPlaced(executor, key)) return &jobs_.at(placed->key());
  if (key.origin != context_.cluster() || !key.id || !key.attempt || key.id > kHighestPlausibleId ||
      placed_.contains(key) || !findFault(holding.spec, holding.details).empty()) {
    return nullptr;
  }
  Job* found = jobForToken(holding);
  if (found == nullptr || found->elements) return nullptr;
  Job& job = *found;
  if (key.epoch != job.epoch || key.attempt <= job.lastAttempt) return nullptr;
  // This store was rewound to before the attempt was made.
  if (job.placement) disown(job, EndReason::Admin);
  // How it was sent is lost, and a portable job is given its inputs and is DONE only with its
  // results.
  const Mobility mobility =
      executor == context_.cluster() ? Mobility::Unstated : Mobility::Portable;
  update(job, [&] {
    // A requeue that was under way has been carried out.
    if (job.afterwards != Afterwards::End) job.intent = Intent::Run;
    job.afterwards = Afterwards::End;
    job.gate = nullptr;
    job.lastAttempt = key.attempt;
    job.placement = std::make_shared<const Placement>(
        Placement{.key = key,
                  .cluster = executor,
                  .queue = holding.queue.substr(0, bounds::kNameBytes),
                  .time = context_.now.wall,
                  .mobility = mobility});
    if (isForwarded(job)) addEvent(job.events, {context_.now.wall, EventKind::Forwarded, executor});
  });
  return &job;
}

Job* Origin::jobForToken(const Holding& holding) {
  const std::optional<JobId> known = context_.ledger.findToken(holding.spec.token);
  const JobKey key{known ? *known : adopt(holding).id, holding.key.index};
  if (has(key)) return &own(key);
  // An array that was taken back in learns of its elements one by one.
  const std::optional<JobView> whole = lookUp({key.id});
  if (!whole || !whole->array || !whole->adopted || context_.ledger.findEnded(key.ref()))
    return nullptr;
  Job element = elementOf(*reopenArray(key.id), key.index);
  changed_.insert(key);
  return &add(std::move(element));
}

Job& Origin::adopt(const Holding& holding) {
  const JobId wanted = holding.key.id;
  const bool taken = jobs_.contains({wanted}) || context_.ledger.findDetails(wanted);
  if (taken || wanted > context_.identity.lastJobId) takeId(wanted);
  const JobId id = taken ? context_.identity.lastJobId : wanted;
  context_.warn(
      taken ? fmt::format("id {} was given to two jobs; the earlier one is now job {}",
                          wanted.value, id.value)
            : fmt::format("job {} was missing from the store, and is taken back in", id.value),
      {.job = std::to_string(id.value)});
  Job job{.id = id, .epoch = holding.key.epoch, .spec = holding.spec, .adopted = true};
  job.spec.script = job.spec.environment = job.spec.screenedEnvironment = {};
  // A peer never chooses a path here, so the output is only kept.
  JobDetails details = holding.details;
  details.output = details.error = {};
  context_.ledger.addSubmission({id, holding.spec.token, std::move(details)});
  if (holding.key.index != 0) job.elements = std::make_shared<const Elements>();
  indexName(job);
  changed_.insert(job.key());
  return add(std::move(job));
}

void Origin::endReconciling(const std::string& executor) {
  const std::set<AttemptKey> held = std::move(held_[executor]);
  held_.erase(executor);
  for (const JobKey id : jobsAt(executor)) {
    Job& job = jobs_.at(id);
    const AttemptKey key = job.placement->key;
    if (held.contains(key)) continue;
    // Its output can be read only once the executor has found it again, and says so.
    if (phaseOf(job) == Phase::Ended) {
      Placement placement = *job.placement;
      placement.execution.phase = Phase::Running;
      update(job, [&] { job.placement = std::make_shared<const Placement>(std::move(placement)); });
    }
    Forward inquiry = forwardOf(context_, job);
    inquiry.mayHaveRun = true;
    router_.send(executor, std::move(inquiry));
    if (job.intent != Intent::Run) router_.send(executor, Control{key, job.intent, job.killedBy});
  }
  router_.send(executor, Reconciled{});
}

}  // namespace ferry
