#include "gateway/core/origin/job_table.h"

#include <algorithm>

#include "gateway/core/origin/screening.h"
#include "schema/logic/indexes.h"
#include "schema/logic/slurm_ids.h"

namespace ferry {
namespace {

// The limits and the shares. Which of their counters a job is in depends on the rules.
void countPlacedUse(SchedulingTables& tables, const Job& job, Sign sign) {
  if (!job.placement || phaseOf(job) == Phase::Ended) return;
  const std::shared_ptr<const JobClass> jobClass = placedJobClass(job);
  if (isForwarded(job))
    tables.limits.count({Stage::Forwarded, jobClass.get(), job.placement->cluster}, sign);
  tables.limits.count({Stage::Placed, jobClass.get()}, sign);
  tables.shares.count({jobClass.get(), isForwarded(job), startTimeOf(job.placement->execution)},
                      sign);
}

void countForListings(JobCounts& counts, const std::string& ownCluster, const Job& job, Sign sign) {
  const Phase phase = phaseOf(job);
  const JobState state = unfinishedState(phase, job.intent);
  const std::uint64_t jobs = jobsIn(job);
  counts.count(*placedJobClass(job), state, sign, jobs);
  counts.jobGroups.count(*placedJobClass(job), unfinishedState(job), sign, jobs);
  counts.countOwn(job.spec.jobClass->queue, job.placement ? job.placement->cluster : "", state,
                  sign, jobs);
  if (job.gate && !job.placement && state == JobState::Pending)
    adjust(counts.gatedJobs, sign, jobs);
  JobCounts::JobExchange& traffic =
      counts.clusters[job.placement ? job.placement->cluster : ownCluster];
  adjust(hasStarted(phase) ? traffic.running : traffic.waiting, sign, jobs);
}

}  // namespace

const Job* JobTable::after(JobKey key) const {
  ++visits_;
  const auto found = jobs_.all().upper_bound(key);
  return found == jobs_.all().end() ? nullptr : &*found;
}

const Job* JobTable::from(JobId id) const {
  ++visits_;
  const auto found = jobs_.all().lower_bound(JobKey{id});
  return found == jobs_.all().end() ? nullptr : &*found;
}

const Job* JobTable::find(JobKey key) const {
  ++visits_;
  return jobs_.find(key);
}

const Job* JobTable::findHolder(JobKey key) const {
  const Job* array = key.index == 0 ? nullptr : find({key.id});
  if (array == nullptr || !array->elements) return nullptr;
  const std::optional<std::uint32_t> place = placeOf(array->elements->indexes, key.index);
  return place && isInside(*array->elements, *place) ? array : nullptr;
}

const Job* JobTable::findPlaced(const AttemptKey& key) const {
  const auto placed = placed_.find(key);
  return placed == placed_.end() ? nullptr : find(placed->second);
}

const Job* JobTable::findPlaced(const std::string& executor, const AttemptKey& key) const {
  const Job* job = findPlaced(key);
  return job != nullptr && job->placement->cluster == executor ? job : nullptr;
}

std::vector<const Job*> JobTable::placedAt(std::string_view executor) const {
  visits_ += placed_.size();
  std::vector<const Job*> there;
  for (const auto& [attempt, key] : placed_) {
    const Job& job = *jobs_.find(key);
    if (executor.empty() || job.placement->cluster == executor) there.push_back(&job);
  }
  return there;
}

JobView JobTable::view(const Job& job) const {
  std::optional<ArrayStatus> array;
  if (job.elements) array = arrays_.statusOf(job);
  return {.ref = job.key().ref(),
          .spec = job.spec,
          .state = array ? unfinishedState(*array) : unfinishedState(job),
          .placement = job.placement ? std::optional(*job.placement) : std::nullopt,
          .forwarded = isForwarded(job),
          .events = job.events,
          .submittedHeld = job.submittedHeld,
          .lastAttempt = {.origin = context_.cluster(),
                          .epoch = job.epoch,
                          .id = job.id,
                          .index = job.index,
                          .attempt = job.lastAttempt},
          .adopted = job.adopted,
          .array = std::move(array),
          .earlierRuns = job.earlierRuns};
}

std::optional<JobView> JobTable::lookUp(JobKey key) const {
  if (const Job* job = find(key)) return view(*job);
  if (const Job* array = findHolder(key)) return view(elementOf(*array, key.index));
  return ledger_.findEnded(key.ref());
}

void JobTable::restore(Job job) {
  const Job& added = insert(std::move(job));
  // The dependency tracker need only hear of the jobs that wait for something.
  if (!added.gate) touched_.erase(added.key());
}

const Job& JobTable::add(Job job) {
  noteArrayState(job);
  const Job& added = insert(std::move(job));
  unstored_[added.key()] = {};
  indexName(added);
  return added;
}

Job& JobTable::insert(Job job) {
  Content screened;
  // 0.2.0 did not screen its jobs, and they must not take their credentials to a peer now.
  if (job.spec.revision < kFolderRevision && !job.adopted)
    screened = screenStored(job.spec, ledger_.detailsOf(job.id), ledger_);
  tables_.specs.share(job.spec);
  Job& added = jobs_.insert(std::move(job));
  ledger_.holdContents(added.spec);
  ledger_.offerContent(std::move(screened));
  index_.addId(added);
  count(added, Sign::Add);
  return added;
}

JobId JobTable::takeId(const JobDetails& details, std::span<const JobId> avoided) {
  JobId id = ledger_.identity().lastJobId.next();
  for (const JobId other : avoided) {
    if (id <= other && other <= lastIdOf(id, details)) id = other.next();
  }
  skipIds(lastIdOf(id, details));
  return id;
}

void JobTable::skipIds(JobId upTo) {
  if (upTo > ledger_.identity().lastJobId) ledger_.changeIdentity().lastJobId = upTo;
}

const Job& JobTable::takeOut(JobKey key) {
  if (const Job* job = find(key)) return *job;
  const Job& array = jobs_.at({key.id});
  const std::uint32_t place = placesBelow(array.elements->indexes, key.index);
  updateElements(array, [&](Elements& elements) { markTakenOut(elements, place); });
  arrays_.leaveBacklog(key);
  Job element = elementOf(array, key.index);
  element.gate = gateAt(*this, array.gate, place);
  const Job& taken = add(std::move(element));
  unstored_[key] = Before::of(taken);
  return taken;
}

const Job* JobTable::reopenArray(JobId id) {
  if (const Job* array = find({id})) return array;
  std::optional<JobView> ended = ledger_.findEnded({"", id});
  if (!ended || !ended->array) return nullptr;
  ledger_.dropHistory(ended->ref);
  const ArrayStatus& status = *ended->array;
  const Elements elements{.indexes = status.indexes,
                          .limit = status.limit,
                          .next = status.size(),
                          .done = status.done,
                          .exited = status.exited,
                          .highestExitCode = ended->result.value_or(RunResult()).exitCode};
  // An attempt number is skipped, so that the clean-up tasks of the earlier end never match a later
  // one.
  return &add({.id = id,
               .epoch = ended->lastAttempt.epoch,
               .spec = std::move(ended->spec),
               .submittedHeld = ended->submittedHeld,
               .adopted = ended->adopted,
               .lastAttempt = ended->lastAttempt.attempt.next(),
               .events = std::move(ended->events),
               .elements = std::make_shared<const Elements>(elements)});
}

void JobTable::update(const Job& job, const std::function<void(Job&)>& change) {
  Job& record = jobs_.at(job.key());
  const std::shared_ptr<const Placement> before = record.placement;
  unstored_.try_emplace(record.key(), Before::of(record));
  noteArrayState(record);
  count(record, Sign::Remove);
  change(record);
  // A recall lasts for as long as the job still waits where it was.
  const bool waitsWhereItWas = before && record.placement && record.placement->key == before->key &&
                               phaseOf(record) == Phase::Waiting;
  if (!waitsWhereItWas) endRecall(record);
  count(record, Sign::Add);
}

void JobTable::setPlacement(const Job& job, Placement placement) {
  update(job, [&](Job& record) {
    record.placement = std::make_shared<const Placement>(std::move(placement));
  });
}

void JobTable::rewrite(JobKey key, const std::function<void(Job&)>& change) {
  const Job& job = takeOut(key);
  Job changed = job;
  change(changed);
  const bool renamed = changed.spec.name != job.spec.name || changed.spec.named != job.spec.named;
  if (renamed) indexName(job, true);
  update(job, [&](Job& record) { record = std::move(changed); });
  if (renamed) indexName(job);
  tables_.changes.reschedule();
}

void JobTable::updateElements(const Job& array, const std::function<void(Elements&)>& change) {
  Elements elements = *array.elements;
  change(elements);
  update(array, [&](Job& record) {
    record.elements = std::make_shared<const Elements>(std::move(elements));
  });
}

void JobTable::countEndedElement(JobId array, const RunResult& result, Sign sign) {
  const Job* found = find({array});
  if (found == nullptr || !found->elements) return;
  updateElements(*found, [&](Elements& elements) {
    std::uint32_t& counter = finalState(result) == JobState::Done ? elements.done : elements.exited;
    counter = sign == Sign::Add ? counter + 1 : std::max(counter, 1U) - 1;
    elements.highestExitCode =
        elements.exited == 0 ? 0 : std::max(elements.highestExitCode, result.exitCode);
  });
}

void JobTable::remove(const Job& job) {
  noteArrayState(job);
  const JobKey key = job.key();
  if (job.placement) tables_.changes.reschedule();
  count(jobs_.at(key), Sign::Remove);
  endRecall(job);
  // `brequeue` needs the script for as long as `bjobs -a` shows the job.
  ledger_.retainContents(job.spec, context_.config().cleanPeriod);
  ledger_.releaseContents(job.spec);
  const auto removed = jobs_.extract(key);
  if (const Job* next = from(key.id); next == nullptr || next->id != key.id)
    index_.removeId(removed.value());
  unstored_[key] = {};
}

void JobTable::withhold(JobKey key, Sign sign) {
  const JobKey end = key.index == 0 ? JobKey{key.id.next()} : JobKey{key.id, key.index + 1};
  requalify(key, end, [&] {
    if (sign == Sign::Remove) {
      withheld_.erase(withheld_.find(key));
      return;
    }
    withheld_.insert(key);
    // The scheduler may be in the middle of a pass, and must not meet the array again.
    if (key.index == 0) arrays_.leaveBacklog(key);
  });
  tables_.changes.reschedule();
}

void JobTable::requalify(JobKey first, JobKey end, const std::function<void()>& change) {
  const auto begin = jobs_.all().lower_bound(first);
  const auto stop = jobs_.all().lower_bound(end);
  for (auto job = begin; job != stop; ++job)
    countInBacklog(JobRecords::toChange(*job), Sign::Remove);
  change();
  for (auto job = begin; job != stop; ++job) countInBacklog(JobRecords::toChange(*job), Sign::Add);
}

void JobTable::applyArrayLimit(JobId id) {
  const Job* array = find({id});
  arrays_.applyLimit(id, array != nullptr && isReady(*array));
}

std::vector<JobId> JobTable::settleArrays() {
  std::vector<JobId> over;
  for (const JobId id : arrays_.takeChanged()) {
    applyArrayLimit(id);
    const Job* array = find({id});
    const bool anyInside = array != nullptr && array->elements && array->elements->inside > 0;
    if (!anyInside && !arrays_.hasActiveElements(id)) over.push_back(id);
  }
  return over;
}

void JobTable::recount() {
  for (const Job* job : placedAt()) countPlacedUse(tables_, *job, Sign::Add);
}

std::vector<StateChange> JobTable::flush() {
  std::vector<StateChange> changes;
  for (const auto& [key, before] : std::exchange(unstored_, {})) {
    const Job* job = find(key);
    ledger_.write(job == nullptr ? Change(DropJob{key.id, key.index}) : Change(*job));
    if (job == nullptr || job->elements || Before::of(*job) == before) continue;
    changes.push_back({key, job->spec.jobClass->user, unfinishedState(*job),
                       job->placement ? job->placement->cluster : ""});
  }
  for (const auto& [id, before] : std::exchange(arraysBefore_, {})) {
    if (const JobState state = arrayState(id); state != before && state != JobState::Unset)
      changes.push_back({{id}, jobs_.find({id})->spec.jobClass->user, state});
  }
  return changes;
}

void JobTable::noteArrayState(const Job& job) {
  if ((job.elements || job.index != 0) && !arraysBefore_.contains(job.id))
    arraysBefore_[job.id] = arrayState(job.id);
}

JobState JobTable::arrayState(JobId id) const {
  const Job* array = jobs_.find({id});
  return array != nullptr && array->elements ? unfinishedState(arrays_.statusOf(*array))
                                             : JobState::Unset;
}

void JobTable::indexName(const Job& job, bool former) {
  if (job.spec.named && job.index == 0)
    ledger_.write(JobName{job.spec.jobClass->user, job.spec.name, job.id, former});
}

void JobTable::count(Job& job, Sign sign) {
  if (!hasStarted(phaseOf(job)))
    tables_.limits.count({.jobClass = job.spec.jobClass.get(), .jobs = jobsIn(job)}, sign);
  countPlacedUse(tables_, job, sign);
  countForListings(tables_.jobCounts, context_.cluster(), job, sign);
  index_.countWaiting(job, sign);
  if (job.placement) {
    const Placement& placement = *job.placement;
    if (phaseOf(job) == Phase::Unset)
      tables_.refusals.countUnanswered({placement.cluster, placement.queue, *job.spec.jobClass},
                                       sign);
    if (sign == Sign::Add) {
      placed_[placement.key] = job.key();
    } else {
      placed_.erase(placement.key);
    }
  }
  touched_.insert(job.key());
  if (job.index != 0) {
    arrays_.count(job, sign);
    touched_.insert({job.id});
  }
  countInBacklog(job, sign);
}

void JobTable::countInBacklog(Job& job, Sign sign) {
  if (job.elements) return arrays_.markChanged(job.id);
  if (!isReady(job)) return;
  if (job.index != 0 && !job.placement) return arrays_.countReady(job, sign);
  if (job.placement && (phaseOf(job) != Phase::Waiting || tables_.recalls.contains(job.key())))
    return;
  Backlog& backlog = job.placement ? tables_.recallable : tables_.backlog;
  const std::string cluster = job.placement ? job.placement->cluster : "";
  if (sign == Sign::Add) {
    job.spec.jobClass = backlog.add(cluster, job.spec.jobClass, positionOf(job));
  } else {
    backlog.remove(cluster, *job.spec.jobClass, positionOf(job));
  }
}

void JobTable::endRecall(const Job& job) {
  if (!tables_.recalls.contains(job.key())) return;
  tables_.recalls.end(job.key());
  tables_.changes.noteRoomChange();
}

bool JobTable::isReady(const Job& job) const {
  return job.intent == Intent::Run && !job.adopted && !job.gate && !quarantine_.holds(job.id) &&
         !withheld_.contains({job.id}) && !withheld_.contains(job.key());
}

std::shared_ptr<const StartCondition> gateAt(const JobTable& jobs,
                                             std::shared_ptr<const StartCondition> gate,
                                             std::uint32_t place) {
  if (!gate || std::ranges::none_of(gate->condition, &ConditionStep::paired)) return gate;
  StartCondition own = *gate;
  for (ConditionStep& step : own.condition) {
    if (!std::exchange(step.paired, false)) continue;
    for (JobRef& job : step.jobs) {
      const std::optional<JobView> other = jobs.lookUp({job.id});
      if (other && other->array) job.index = indexAt(other->array->indexes, place);
    }
  }
  return std::make_shared<const StartCondition>(std::move(own));
}

}  // namespace ferry
