// Unfinished jobs as commands see them, a page at a time.
#include <fmt/core.h>

#include <algorithm>

#include "gateway/core/origin/retries.h"
#include "gateway/core/requests/request_handler.h"
#include "gateway/core/requests/similar_jobs.h"
#include "gateway/policy/placement/explanation.h"
#include "schema/bounds.h"
#include "schema/logic/indexes.h"

namespace ferry {
namespace {

// A page is short work for the loop, however long the listing is.
constexpr std::size_t kJobsPerPage = 500;
constexpr std::size_t kLookalikesPerPage = 2000;
constexpr std::size_t kScannedPerPage = 20'000;

bool waits(JobState state) { return state == JobState::Pending || state == JobState::Held; }

// The one that names the job, or else one for jobs like it.
std::optional<Verdict> reasonFor(const Job& job, const std::vector<WaitReason>& reasons) {
  const JobClass& jobClass = *job.spec.jobClass;
  const WaitReason* alike = nullptr;
  for (const WaitReason& given : reasons) {
    if (given.user != jobClass.user || given.project != jobClass.project ||
        given.tasks != jobClass.tasks || given.verdict.queue != job.placement->queue) {
      continue;
    }
    if (std::ranges::find(given.jobs, job.id) != given.jobs.end()) return given.verdict;
    if (alike == nullptr) alike = &given;
  }
  if (alike == nullptr) return std::nullopt;
  Verdict verdict = alike->verdict;
  verdict.plannedStart = {};
  return verdict;
}

Verdict whyHeldByArrayLimit(const std::string& cluster, const Job& job) {
  Verdict verdict{
      .cluster = cluster, .queue = job.spec.jobClass->queue, .obstacle = Obstacle::InTransit};
  if (job.intent == Intent::Kill) {
    verdict.reason = "The job is being killed";
  } else if (job.elements && job.elements->inside == 0) {
    verdict.reason = "Each of the array's elements waits for a reason of its own";
    verdict.remedy = "ask about one of them";
  } else {
    verdict.obstacle = Obstacle::ArrayLimit;
    verdict.reason = "The job array has reached its running element limit";
    verdict.remedy = "wait for its other elements to end, or raise the limit with `bmod -J %N`";
  }
  return verdict;
}

bool isListed(const Job& job, const ListJobs& query) {
  return query.wholeArrays ? job.index == 0 : !job.elements;
}

}  // namespace

void RequestHandler::list(const Question& question, ListJobs query) {
  if (query.jobs.size() > bounds::kJobsPerRequest ||
      query.filter.users.size() > bounds::kListEntries ||
      query.filter.states.size() > bounds::kListEntries ||
      query.filter.name.size() > bounds::kTextBytes ||
      query.filter.jobGroup.size() > bounds::kTextBytes) {
    return answer(question.request,
                  Failure{FailureKind::Refused,
                          "The request names too many jobs or users, or too long a name"});
  }
  for (JobRef& job : query.jobs) job = plain(std::move(job));
  query.elementsOf = plain(std::move(query.elementsOf));
  if (query.elementsOf.id) query.after = std::max(plain(query.after), query.elementsOf);
  PageDraft draft{.request = question.request,
                  .selection = select(question.caller, query.filter,
                                      !query.jobs.empty() || query.elementsOf.id),
                  .page = {.cluster = context_.cluster()}};
  draft.query = std::move(query);
  VerdictCache cache;
  for (const JobRef& job : draft.query.jobs) {
    if (auto live = findLive(job, draft.query.withVerdicts ? &cache : nullptr))
      draft.page.jobs.push_back(std::move(*live));
  }
  if (draft.query.jobs.empty()) {
    if (draft.query.after.origin.empty()) scanOwn(draft, cache);
    if (!draft.page.next) scanReceived(draft);
  }
  context_.turn.drafts.push_back(std::move(draft));
}

void RequestHandler::scanOwn(PageDraft& draft, VerdictCache& cache) const {
  std::size_t scanned = 0;
  SimilarJobs similarJobs(draft);
  forEachOwn(draft, [&](const Job& job) {
    if (draft.selection.admits(job.spec, job.index, stateOf(job), origin_.isForwarded(job)) &&
        !similarJobs.add(job)) {
      draft.page.jobs.push_back(viewOwn(job, draft.query.withVerdicts ? &cache : nullptr));
    }
    if (++scanned == kScannedPerPage || draft.page.jobs.size() == kJobsPerPage ||
        draft.page.similarJobs.size() == kLookalikesPerPage)
      draft.page.next = job.key().ref();
    return !draft.page.next;
  });
}

void RequestHandler::forEachOwn(const PageDraft& draft,
                                const std::function<bool(const Job&)>& visit) const {
  const ListJobs& query = draft.query;
  const std::map<JobKey, Job>& jobs = origin_.jobs();
  // Those inside the array that come after `last` and before `next`.
  const auto visitInside = [&](JobKey last, std::optional<JobKey> next) {
    const Job* array = query.wholeArrays ? nullptr : origin_.find({last.id});
    if (array == nullptr || !array->elements || last.index > bounds::kArrayIndex) return true;
    const Elements& elements = *array->elements;
    Job element = elementOf(*array, 0);
    if (!draft.selection.mayAdmitElements(element.spec, stateOf(element))) return true;
    for (auto place = firstInside(elements, placesBelow(elements.indexes, last.index + 1)); place;
         place = firstInside(elements, *place + 1)) {
      element.index = indexAt(elements.indexes, *place);
      if (next && element.key() >= *next) break;
      if (!visit(element)) return false;
    }
    return true;
  };
  JobKey last{query.after.id, query.after.index};
  for (auto entry = jobs.upper_bound(last); entry != jobs.end(); ++entry) {
    if (!visitInside(last, entry->first)) return;
    last = entry->first;
    if (query.elementsOf.id && last.id != query.elementsOf.id) return;
    if (isListed(entry->second, query) && !visit(entry->second)) return;
  }
  visitInside(last, std::nullopt);
}

void RequestHandler::scanReceived(PageDraft& draft) const {
  const JobRef& after = draft.query.after;
  const Executor::Entries& entries = executor_.entries();
  std::size_t scanned = 0;
  JobRef last = after;
  for (auto entry =
           entries.lower_bound({.origin = after.origin, .id = after.id, .index = after.index});
       entry != entries.end(); ++entry) {
    const Attempt& attempt = entry->second.attempt;
    const JobRef ref = attempt.key.job();
    if (const JobRef& array = draft.query.elementsOf;
        array.id && (ref.origin != array.origin || ref.id != array.id))
      return;
    if (ref.origin == context_.cluster() || ref == after) continue;
    if (ref != last && (scanned >= kScannedPerPage || draft.page.jobs.size() >= kJobsPerPage) &&
        scanned > 0) {
      draft.page.next = last;
      return;
    }
    last = ref;
    ++scanned;
    const Phase phase = attempt.execution.phase;
    if (phase == Phase::Returned ||
        (phase == Phase::Ended && draft.query.reach == Reach::Unfinished))
      continue;
    JobView job = viewReceived(entry->second, draft.query.withVerdicts);
    if (draft.selection.admits(job.spec, ref.index, job.state, true))
      draft.page.jobs.push_back(std::move(job));
  }
}

Selection RequestHandler::select(const std::string& caller, JobFilter filter,
                                 bool everybody) const {
  const Rules& rules = context_.rules;
  Selection selection{
      .caller = caller, .callerIsAdmin = rules.isAdmin(caller), .filter = std::move(filter)};
  const std::vector<std::string>& names = selection.filter.users;
  if (names.empty() ? everybody : std::ranges::find(names, "all") != names.end()) return selection;
  auto& users = selection.users.emplace(names.begin(), names.end());
  if (names.empty()) users.insert(caller);
  for (const std::string& name : names) {
    if (!rules.directory.isGroup(*rules.config, name)) continue;
    for (std::string& user : rules.directory.accountNames()) {
      if (rules.directory.matches(*rules.config, name, user).yes()) users.insert(std::move(user));
    }
  }
  return selection;
}

std::optional<JobView> RequestHandler::findLive(const JobRef& job, VerdictCache* verdicts) const {
  if (job.origin.empty()) {
    const JobKey key{job.id, job.index};
    if (const Job* own = origin_.find(key)) return viewOwn(*own, verdicts);
    if (const Job* array = origin_.findHolder(key))
      return viewOwn(elementOf(*array, key.index), verdicts);
  } else if (const Executor::Entry* entry = executor_.find(job)) {
    return viewReceived(*entry, verdicts != nullptr);
  } else if (const auto elements = executor_.elementsOf(job); !elements.empty()) {
    ArrayStatus status;
    for (const Executor::Entry* element : elements)
      ++counterFor(status, executor_.view(*element).state);
    return JobView{.ref = job,
                   .spec = executor_.view(*elements.front()).spec,
                   .state = unfinishedState(status),
                   .array = status};
  }
  return std::nullopt;
}

JobView RequestHandler::viewOwn(const Job& job, VerdictCache* verdicts) const {
  JobView view = origin_.view(job);
  view.state = stateOf(job);
  view.staleSince = staleSince(job);
  if (verdicts == nullptr || !waits(view.state)) return view;
  view.verdicts = verdictsFor(job, *verdicts);
  addPlan(job, view.verdicts);
  view.scores = scoresOf(context_.rules, context_.shares,
                         {*job.spec.jobClass, job.spec.submitted, context_.now.wall});
  return view;
}

JobView RequestHandler::viewReceived(const Executor::Entry& entry, bool withVerdicts) const {
  JobView view = executor_.view(entry);
  if (!withVerdicts || !waits(view.state)) return view;
  view.verdicts = {executor_.whyWaiting(entry)};
  view.scores = scoresOf(context_.rules, context_.shares,
                         {*entry.jobClass, entry.attempt.received, context_.now.wall});
  return view;
}

WallTime RequestHandler::staleSince(const Job& job) const {
  const Channel* channel = job.placement ? router_.find(job.placement->cluster) : nullptr;
  return channel == nullptr || channel->up() ? WallTime{} : channel->since();
}

JobState RequestHandler::stateOf(const Job& job) const {
  if (job.elements) return origin_.view(job).state;
  const JobState state = unfinishedState(job);
  const WallTime stale = staleSince(job);
  const std::optional<Seconds>& patience = context_.config().unknownAfter;
  const bool longSilent = patience && stale != WallTime{} && context_.now.wall >= stale + *patience;
  return longSilent && !waits(state) ? JobState::Unknown : state;
}

std::vector<Verdict> RequestHandler::verdictsFor(const Job& job, VerdictCache& cache) const {
  const JobClass& jobClass = *job.spec.jobClass;
  if (const std::optional<Verdict> verdict = whyRetryWaits(context_, job)) return {*verdict};
  if (job.intent == Intent::Stop) return {whyHeld(job)};
  if (job.gate) return {dependencies_.whyClosed(job)};
  std::vector<Verdict> verdicts;
  if (job.placement) {
    verdicts.push_back(whyPlacedJobWaits(job));
    if (phaseOf(job) != Phase::Waiting || context_.recalls.contains(job.key())) return verdicts;
  }
  if (job.id <= context_.quarantinedUpTo) {
    verdicts.push_back(whyQuarantined(context_, router_, jobClass));
    return verdicts;
  }
  if (!job.placement && context_.rules.startsNothing(jobClass.queue)) {
    return {explain(context_.config(), jobClass,
                    {.cluster = context_.cluster(),
                     .queue = jobClass.queue,
                     .obstacle = Obstacle::QueueInactive,
                     .stopCause = context_.rules.stopCauseOf(jobClass.queue)})};
  }
  if (origin_.isHeldByArrayLimit(job)) return {whyHeldByArrayLimit(context_.cluster(), job)};
  const auto [entry, first] =
      cache.try_emplace({&jobClass, job.placement ? job.placement->cluster : ""});
  if (first) {
    for (const Route& route : job.placement ? origin_.otherRoutes(job)
                                            : routesFor(context_.placementInputs(), jobClass)) {
      entry->second.push_back(explain(context_.config(), jobClass, route));
    }
  }
  verdicts.insert(verdicts.end(), entry->second.begin(), entry->second.end());
  return verdicts;
}

void RequestHandler::addPlan(const Job& job, std::vector<Verdict>& verdicts) const {
  const Plans::Plan* plan = job.placement ? nullptr : context_.plans.find(positionOf(job));
  if (plan == nullptr) return;
  const auto there = std::ranges::find_if(verdicts, [&](const Verdict& verdict) {
    return verdict.cluster == plan->cluster && verdict.obstacle == Obstacle::NoSlots;
  });
  if (there != verdicts.end()) there->plannedStart = plan->hold.from;
}

Verdict RequestHandler::whyHeld(const Job& job) const {
  Verdict verdict{.cluster = context_.cluster(),
                  .queue = job.spec.jobClass->queue,
                  .obstacle = Obstacle::Held,
                  .reason = "Job was suspended by the user while pending",
                  .remedy = "bresume it"};
  if (!job.events.empty() && job.events.back().kind == EventKind::HeldAfterFailures) {
    verdict.reason =
        "Job was suspended after too many failed launches at remote clusters "
        "(LSB_MC_INITFAIL_RETRY)";
    verdict.detail = "the last at " + job.events.back().text;
    verdict.remedy = "mend that cluster, then bresume the job";
  }
  return verdict;
}

Verdict RequestHandler::whyPlacedJobWaits(const Job& job) const {
  const Placement& placement = *job.placement;
  if (const Executor::Entry* own = executor_.find(placement.key)) return executor_.whyWaiting(*own);
  Verdict verdict{.obstacle = Obstacle::InTransit,
                  .reason = "The job has been forwarded and is being started"};
  const auto reasons = waitReasons_.find(placement.cluster);
  if (staleSince(job) != WallTime{}) {
    verdict = {
        .obstacle = Obstacle::LinkDown,
        .reason = "The job has been forwarded, and its cluster is disconnected",
        .remedy = "bring the link up; the job may have started there, so it goes nowhere else"};
  } else if (context_.recalls.contains(job.key())) {
    verdict.reason = "The job is being recalled, since another cluster can take it";
  } else if (placement.execution.phase == Phase::Waiting) {
    verdict.reason = "The job has been forwarded and waits in the remote queue";
    if (reasons != waitReasons_.end()) verdict = reasonFor(job, reasons->second).value_or(verdict);
  }
  verdict.cluster = placement.cluster;
  verdict.queue = placement.queue;
  return verdict;
}

}  // namespace ferry
