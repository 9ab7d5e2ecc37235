// Implements `ferry why`.
#include <stdexcept>
#include <vector>

#include "gateway/commands/session.h"
#include "gateway/commands/subcommands.h"
#include "gateway/reports/job_explanation.h"
#include "gateway/reports/job_listing.h"
#include "platform/host.h"

namespace ferry {

int runWhy(const std::string& id) {
  Session session;
  const JobLookUp lookUp = [&](const ListJobs& query) { return session.client.jobs(query); };
  const std::vector<JobView> jobs = lookUp(queryToExplain(session.resolve({&id, 1})));
  if (jobs.empty()) throw std::runtime_error(notFoundText(id));
  print(explainFound(jobs, lookUp, wallNow()));
  return 0;
}

}  // namespace ferry
