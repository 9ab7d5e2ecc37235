#include "gateway/commands/submit/submitted_jobs.h"

#include <fcntl.h>
#include <unistd.h>

#include <string>
#include <tuple>

#include "gateway/client/job_survey.h"
#include "gateway/client/submit_request.h"
#include "gateway/syntax/words.h"
#include "platform/fd.h"
#include "platform/text.h"
#include "schema/bounds.h"

namespace ferry {
namespace {

// Empty outside a forwarded job.
std::string fileOfSubmittedJobs(const ClientConfig& config) {
  const JobRef around = scopeOf(config).enclosingJob;
  const std::string folder = config.setting("FERRY_JOB_SPOOL");
  return !around.id || around.origin == config.cluster || folder.empty() ? ""
                                                                         : folder + "/submitted";
}

}  // namespace

void noteSubmittedJob(const ClientConfig& config, JobId job) {
  const std::string path = fileOfSubmittedJobs(config);
  if (path.empty()) return;
  const Fd file(::open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, S_IRUSR | S_IWUSR));
  const std::string line = std::to_string(job.value) + '\n';
  if (file) std::ignore = ::write(file.get(), line.data(), line.size());
}

std::set<JobId> submittedJobs(const ClientConfig& config) {
  std::set<JobId> jobs;
  for (const std::string& word :
       syntax::splitWords(readTextFile(fileOfSubmittedJobs(config), bounds::kScriptBytes)))
    jobs.insert({wholeNumber<std::uint64_t>(word).value_or(0)});
  return jobs;
}

}  // namespace ferry
