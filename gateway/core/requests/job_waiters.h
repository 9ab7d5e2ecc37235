// Holds the requests that wait for a job to start or end, as those of `bsub -K` do.
#pragma once

#include <map>

#include "gateway/core/requests/job_lister.h"

namespace ferry {

class JobWaiters {
 public:
  JobWaiters(const Context& context, Turn& turn, const Ledger& ledger, JobLister& lister)
      : context_(context), turn_(turn), ledger_(ledger), lister_(lister) {}

  // Answers the request now if the job has reached the state that it waits for, and otherwise keeps
  // it.
  void await(RequestId request, const std::string& caller, const AwaitJob& wanted);
  void forget(RequestId request);
  // Looks again at the requests that wait for this job.
  void noteProgress(const JobRef& job);

 private:
  struct Waiter {
    std::string caller;
    AwaitJob wanted;
  };

  const Context& context_;
  Turn& turn_;
  const Ledger& ledger_;
  JobLister& lister_;
  std::map<JobRef, std::map<RequestId, Waiter>> byJob_;
  std::map<RequestId, JobRef> jobOf_;
};

}  // namespace ferry
