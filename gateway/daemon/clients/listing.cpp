#include "gateway/daemon/clients/listing.h"
#include "schema/logic/verdict_words.h"

#include <algorithm>
#include <functional>
#include <iterator>
#include <utility>

namespace ferry {
namespace {

constexpr std::size_t kEndedJobsPerPage = 500;
constexpr std::size_t kScannedPerPage = 20'000;

bool admits(const PageDraft& draft, const JobView& job) {
  if (job.result && draft.query.reach == ListScope::Unfinished) return false;
  // An array passes unfiltered, because the client asks for its elements next and the filter
  // applies to those.
  if (job.array && !draft.query.wholeArrays) return true;
  return draft.selection.admits(job);
}

bool isListed(const JobView& job, const ListJobs& query) {
  return query.wholeArrays ? job.ref.index == 0 || !job.ref.origin.empty() : !job.array;
}

// An executor has no record of an array, only of the elements that it ran, so a view of the array
// is made up from its first element.
std::optional<JobView> findReceivedArray(const JobRef& ref, const Store& store) {
  if (ref.origin.empty() || ref.index != 0) return std::nullopt;
  std::optional<JobView> array;
  store.scanHistory(ref, false, [&](JobView&& element) {
    if (element.ref.origin == ref.origin && element.ref.id == ref.id)
      array = {.ref = ref, .spec = element.spec, .state = element.state, .array = ArrayStatus()};
    return false;
  });
  return array;
}

void pickNamedJobs(PageDraft& draft, const Store& store) {
  std::vector<JobView> live = std::exchange(draft.page.jobs, {});
  auto nextLive = live.begin();
  for (const JobRef& ref : draft.query.jobs) {
    std::optional<JobView> job;
    if (nextLive != live.end() && nextLive->ref == ref) {
      job = std::move(*nextLive++);
    } else if (draft.query.reach == ListScope::History ||
               (draft.query.reach == ListScope::Recent && store.isRecent(ref))) {
      job = store.findEnded(ref);
    }
    if (!job && !draft.query.wholeArrays) job = findReceivedArray(ref, store);
    if (job && admits(draft, *job)) draft.page.jobs.push_back(std::move(*job));
  }
}

// The elements of one array lie together in the history, and need no index.
void scanSelected(const PageDraft& draft, const Store& store,
                  const std::function<bool(JobView&&)>& visit) {
  const bool recentOnly = draft.query.reach == ListScope::Recent;
  if (const auto& users = draft.selection.users; users && !draft.query.elementsOf.id)
    return store.scanHistoryOf(*users, draft.query.after, recentOnly, visit);
  store.scanHistory(draft.query.after, recentOnly, visit);
}

// The live jobs were listed before the history is read, so a job that ends in between is in both
// and never in neither. The union shows it once.
void mergeHistory(PageDraft& draft, const Store& store) {
  JobPage& page = draft.page;
  std::vector<JobView> ended;
  std::size_t scanned = 0;
  scanSelected(draft, store, [&](JobView&& job) {
    if (page.next && job.ref > *page.next) return false;
    const JobRef ref = job.ref;
    if (const JobRef& array = draft.query.elementsOf;
        array.id && (ref.origin != array.origin || ref.id != array.id))
      return false;
    if (isListed(job, draft.query) && admits(draft, job)) ended.push_back(std::move(job));
    const bool full = ended.size() == kEndedJobsPerPage || ++scanned == kScannedPerPage;
    if (full) page.next = ref;
    return !full;
  });
  std::vector<JobView> live = std::exchange(page.jobs, {});
  std::erase_if(live, [&](const JobView& job) { return page.next && job.ref > *page.next; });
  std::set_union(std::make_move_iterator(live.begin()), std::make_move_iterator(live.end()),
                 std::make_move_iterator(ended.begin()), std::make_move_iterator(ended.end()),
                 std::back_inserter(page.jobs),
                 [](const JobView& a, const JobView& b) { return a.ref < b.ref; });
}

}  // namespace

JobPage completePage(PageDraft draft, const Store& store) {
  if (!draft.query.jobs.empty()) {
    pickNamedJobs(draft, store);
  } else if (draft.query.reach != ListScope::Unfinished) {
    mergeHistory(draft, store);
  }
  for (JobView& job : draft.page.jobs) {
    if (!draft.query.withDetails) {
      job.details.reset();
    } else if (job.ref.origin.empty() && draft.selection.mayRead(job.spec)) {
      job.details = store.findDetails(job.ref.id);
    }
    draft.selection.redact(job);
    if (!draft.query.withCauses) std::ranges::for_each(job.verdicts, addGivenWords);
  }
  return std::move(draft.page);
}

}  // namespace ferry
