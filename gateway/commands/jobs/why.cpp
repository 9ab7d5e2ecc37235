#include "gateway/commands/jobs/why.h"

#include <stdexcept>
#include <vector>

#include "gateway/commands/session.h"
#include "gateway/reports/job_explanation.h"
#include "gateway/reports/job_listing.h"
#include "platform/host.h"

namespace ferry {

int runWhy(const std::string& id) {
  Session session;
  const JobLookUp lookUp = [&](const ListJobs& query) {
    std::vector<JobView> jobs;
    session.client.forEachJob(query, [&](const JobView& job) { jobs.push_back(job); });
    return jobs;
  };
  const std::vector<JobView> jobs = lookUp(queryToExplain(session.resolve({&id, 1})));
  if (jobs.empty()) throw std::runtime_error(notFoundText(id));
  print(explainFound(jobs, lookUp, wallNow()));
  return 0;
}

}  // namespace ferry
