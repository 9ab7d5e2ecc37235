#include "gateway/core/requests/job_lister.h"

#include <algorithm>

#include "gateway/core/executor/attempt_views.h"
#include "gateway/core/requests/group_members.h"
#include "gateway/core/requests/similar_jobs.h"
#include "schema/bounds.h"
#include "schema/logic/indexes.h"
#include "schema/logic/lsf_words.h"

namespace ferry {
namespace {

// These bound the work that one page costs the event loop, however long the listing is.
constexpr std::size_t kJobsPerPage = 500;
constexpr std::size_t kSimilarJobsPerPage = 2000;
constexpr std::size_t kScannedPerPage = 20'000;
// To say why a job class waits costs as much as to place it.
constexpr std::size_t kExplainedPerPage = 25;

bool waits(JobState state) { return state == JobState::Pending || state == JobState::Held; }

bool isListed(const Job& job, const ListJobs& query) {
  return query.wholeArrays ? job.index == 0 : !job.elements;
}

// If the filter names no users, the selection is the caller's own jobs or, with `everybody`, the
// jobs of all users.
Selection selectionFor(const Rules& rules, const std::string& caller, JobFilter filter,
                       bool everybody) {
  Selection selection{
      .caller = caller, .callerIsAdmin = rules.isAdmin(caller), .filter = std::move(filter)};
  const std::vector<std::string>& names = selection.filter.users;
  if (names.empty() ? everybody : std::ranges::find(names, "all") != names.end()) return selection;
  auto& users = selection.users.emplace(names.begin(), names.end());
  if (names.empty()) users.insert(caller);
  std::optional<GroupMembers> members;
  for (const std::string& name : names) {
    if (!rules.directory.isGroup(*rules.config, name)) continue;
    if (!members) members.emplace(rules, rules.directory.accountNames());
    for (const std::size_t user : members->of(name)) users.insert(members->users()[user]);
  }
  return selection;
}

// Steps through the jobs of the selected users, and over those of others without looking at them.
class SelectedJobs {
 public:
  SelectedJobs(const JobTable& jobs, const Selection& selection, JobKey after)
      : index_(jobs.index()), jobs_(jobs, after), selection_(selection) {}

  const Job* next() {
    const Job* job = jobs_.next();
    const auto& users = selection_.users;
    if (job == nullptr || !users || users->contains(job->spec.jobClass->user)) return job;
    if (!ids_) {
      ids_.emplace(index_);
      for (const std::string& user : *users) ids_->addUser(user);
    }
    const JobId id = ids_->from(job->id.next());
    if (!id) return nullptr;
    jobs_.skipTo(id);
    return jobs_.next();
  }

 private:
  const JobIndex& index_;
  JobTable::Cursor jobs_;
  const Selection& selection_;
  std::optional<JobIndex::Cursor> ids_;
};

}  // namespace

void JobLister::list(RequestId request, const std::string& caller, ListJobs query) {
  if (query.jobs.size() > bounds::kJobsPerRequest ||
      query.filter.users.size() > bounds::kListEntries ||
      query.filter.states.size() > bounds::kListEntries ||
      query.filter.name.size() > bounds::kTextBytes ||
      query.filter.jobGroup.size() > bounds::kTextBytes) {
    return turn_.answer(request,
                        Failure{FailureKind::Refused,
                                "The request names too many jobs or users, or too long a name"});
  }
  for (JobRef& job : query.jobs) job = normalised(context_, std::move(job));
  query.elementsOf = normalised(context_, std::move(query.elementsOf));
  if (query.elementsOf.id)
    query.after = std::max(normalised(context_, query.after), query.elementsOf);
  PageDraft draft{.request = request,
                  .selection = selectionFor(context_.rules(), caller, query.filter,
                                            !query.jobs.empty() || query.elementsOf.id),
                  .page = {.cluster = context_.cluster()}};
  draft.query = std::move(query);
  WaitExplainer::Cache verdicts;
  WaitExplainer::Cache* cache = draft.query.withVerdicts ? &verdicts : nullptr;
  for (const JobRef& job : draft.query.jobs) {
    if (auto live = findLive(job, cache)) draft.page.jobs.push_back(std::move(*live));
  }
  if (draft.query.jobs.empty()) {
    if (draft.query.after.origin.empty()) scanOwn(draft, cache);
    if (!draft.page.next) scanReceived(draft);
  }
  for (JobView& job : draft.page.jobs) uses_.addTo(job, draft.query.withUseHistory);
  turn_.drafts.push_back(std::move(draft));
}

std::vector<JobView> JobLister::largestJobs(const std::string& caller) const {
  constexpr std::size_t kShown = 10;
  if (caller.empty()) return {};
  const Selection selection = selectionFor(context_.rules(), caller, {}, true);
  std::vector<JobView> jobs;
  for (const JobRef& ref : uses_.largest(caller, kShown)) {
    std::optional<JobView> job = findLive(normalised(context_, ref));
    if (!job) continue;
    uses_.addTo(*job, false);
    job->details.reset();
    selection.redact(*job);
    jobs.push_back(std::move(*job));
  }
  return jobs;
}

void JobLister::scanOwn(PageDraft& draft, WaitExplainer::Cache* cache) const {
  std::size_t scanned = 0;
  SimilarJobs similarJobs(draft);
  forEachOwn(draft, [&](const Job& job) {
    const bool admitted =
        job.elements ? draft.selection.admits(jobs_.view(job))
                     : draft.selection.admits(job.spec, job.index, stateOf(job), isForwarded(job));
    const bool comparesVerdicts =
        admitted && cache != nullptr && draft.query.withoutScores && !job.placement;
    const std::vector<Verdict> verdicts =
        comparesVerdicts ? explainer_.verdictsFor(job, *cache) : std::vector<Verdict>();
    if (admitted && !similarJobs.add(job, verdicts)) draft.page.jobs.push_back(viewOwn(job, cache));
    if (++scanned == kScannedPerPage || draft.page.jobs.size() == kJobsPerPage ||
        draft.page.similarJobs.size() == kSimilarJobsPerPage ||
        (cache != nullptr && cache->size() == kExplainedPerPage))
      draft.page.next = job.key().ref();
    return !draft.page.next;
  });
}

void JobLister::forEachOwn(const PageDraft& draft,
                           const std::function<bool(const Job&)>& visit) const {
  const ListJobs& query = draft.query;
  JobKey last{query.after.id, query.after.index};
  const Job* array = jobs_.find({last.id});  // The record for the id of `last`.
  // Visits the elements inside the array that come after `last` and before `next`.
  const auto visitInside = [&](std::optional<JobKey> next) {
    if (query.wholeArrays || array == nullptr || !array->elements ||
        last.index > bounds::kArrayIndex)
      return true;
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
  SelectedJobs selected(jobs_, draft.selection, last);
  while (const Job* job = selected.next()) {
    if (!visitInside(job->key())) return;
    if (job->id != last.id) array = job;
    last = job->key();
    if (query.elementsOf.id && last.id != query.elementsOf.id) return;
    if (isListed(*job, query) && !visit(*job)) return;
  }
  visitInside(std::nullopt);
}

void JobLister::scanReceived(PageDraft& draft) const {
  const JobRef& after = draft.query.after;
  const AttemptTable::Entries& entries = attempts_.all();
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
        (phase == Phase::Ended && draft.query.reach == ListScope::Unfinished))
      continue;
    JobView job = viewOf(context_, entry->second);
    if (!draft.selection.admits(job.spec, ref.index, job.state, true)) continue;
    if (draft.query.withVerdicts) explainReceived(entry->second, job);
    draft.page.jobs.push_back(std::move(job));
  }
}

std::optional<JobView> JobLister::findLive(const JobRef& job, WaitExplainer::Cache* cache) const {
  if (job.origin.empty()) {
    const JobKey key{job.id, job.index};
    if (const Job* own = jobs_.find(key)) return viewOwn(*own, cache);
    if (const Job* array = jobs_.findHolder(key))
      return viewOwn(elementOf(*array, key.index), cache);
  } else if (const AttemptEntry* entry = attempts_.findJob(job)) {
    JobView view = viewOf(context_, *entry);
    if (cache != nullptr) explainReceived(*entry, view);
    return view;
  } else if (const auto elements = attempts_.elementsOf(job); !elements.empty()) {
    ArrayStatus status;
    for (const AttemptEntry* element : elements)
      ++counterFor(status, viewOf(context_, *element).state);
    return JobView{.ref = job,
                   .spec = viewOf(context_, *elements.front()).spec,
                   .state = unfinishedState(status),
                   .array = status};
  }
  return std::nullopt;
}

JobView JobLister::viewOwn(const Job& job, WaitExplainer::Cache* cache) const {
  JobView view = jobs_.view(job);
  view.state = stateOf(job);
  view.staleSince = staleSince(router_, jobs_, job);
  view.results = collector_.progressOf(job);
  if (cache == nullptr || !waits(view.state)) return view;
  view.verdicts = explainer_.verdictsFor(job, *cache);
  view.scores = scoresOf(context_.rules(), tables_.shares,
                         {*job.spec.jobClass, job.spec.submitted, context_.now().wall});
  return view;
}

void JobLister::explainReceived(const AttemptEntry& entry, JobView& view) const {
  if (!waits(view.state)) return;
  view.verdicts = {whyWaiting(context_, tables_, attempts_, entry)};
  view.scores = scoresOf(context_.rules(), tables_.shares,
                         {*entry.jobClass, entry.attempt.received, context_.now().wall});
}

JobState JobLister::stateOf(const Job& job) const {
  if (job.elements) return jobs_.view(job).state;
  const JobState state = unfinishedState(job);
  const WallTime stale = staleSince(router_, jobs_, job);
  const std::optional<Seconds>& unknownAfter = context_.config().unknownAfter;
  const bool longSilent =
      unknownAfter && stale != WallTime{} && context_.now().wall >= stale + *unknownAfter;
  return longSilent && !waits(state) ? JobState::Unknown : state;
}

}  // namespace ferry
