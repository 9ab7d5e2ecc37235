// Implements `ferry why`.
#include <stdexcept>
#include <vector>

#include "gateway/commands/session.h"
#include "gateway/commands/subcommands.h"
#include "gateway/documents/job_documents.h"
#include "gateway/reports/job_explanation.h"
#include "gateway/reports/job_listing.h"
#include "platform/host.h"

namespace ferry {

int runWhy(const std::string& id, Format format) {
  Session session;
  const JobLookUp lookUp = [&](const ListJobs& query) { return session.client.jobs(query); };
  const std::vector<JobView> jobs = lookUp(queryToExplain(session.resolve({&id, 1})));
  if (jobs.empty()) throw std::runtime_error(notFoundText(id));
  if (format == Format::Text) {
    print(explainFound(jobs, lookUp, wallNow()));
    return 0;
  }
  const auto toJson = [&](const JobView& job) {
    return explainedJobJson(job, explainFound({&job, 1}, lookUp, wallNow()), Reader::User,
                            Units::Report);
  };
  print(dumped({{"jobs", listOf(jobs, toJson)}}));
  return 0;
}

}  // namespace ferry
