// Lists unfinished jobs, a page at a time. The daemon adds the history and the details from the
// store, on another thread.
#pragma once

#include <functional>

#include "gateway/core/origin/result_collector.h"
#include "gateway/core/requests/wait_explainer.h"
#include "gateway/core/usage/use_table.h"

namespace ferry {

class JobLister {
 public:
  JobLister(const Context& context, Turn& turn, const SchedulingTables& tables,
            const MessageRouter& router, const JobTable& jobs, const ResultCollector& collector,
            const AttemptTable& attempts, const WaitExplainer& explainer, const UseTable& uses)
      : context_(context),
        turn_(turn),
        tables_(tables),
        router_(router),
        jobs_(jobs),
        collector_(collector),
        attempts_(attempts),
        explainer_(explainer),
        uses_(uses) {}

  // Adds a PageDraft to the turn, or a Failure.
  void list(RequestId request, const std::string& caller, ListJobs query);
  // The view of an unfinished job, own or received, with nothing redacted. It has verdicts only if
  // a cache is given.
  [[nodiscard]] std::optional<JobView> findLive(const JobRef& job,
                                                WaitExplainer::Cache* cache = nullptr) const;
  // As Overview::largestJobs.
  [[nodiscard]] std::vector<JobView> largestJobs(const std::string& caller) const;

 private:
  void scanOwn(PageDraft& draft, WaitExplainer::Cache* cache) const;
  // Visits what a listing shows of this cluster's own jobs, until `visit` returns false.
  void forEachOwn(const PageDraft& draft, const std::function<bool(const Job&)>& visit) const;
  void scanReceived(PageDraft& draft) const;
  [[nodiscard]] JobView viewOwn(const Job& job, WaitExplainer::Cache* cache) const;
  void explainReceived(const AttemptEntry& entry, JobView& view) const;
  [[nodiscard]] JobState stateOf(const Job& job) const;

  const Context& context_;
  Turn& turn_;
  const SchedulingTables& tables_;
  const MessageRouter& router_;
  const JobTable& jobs_;
  const ResultCollector& collector_;
  const AttemptTable& attempts_;
  const WaitExplainer& explainer_;
  const UseTable& uses_;
};

// At east, `12@east` is the same job as `12`. This returns the short form, which the core uses.
inline JobRef normalised(const Context& context, JobRef job) {
  if (job.origin == context.cluster()) job.origin.clear();
  return job;
}

}  // namespace ferry
