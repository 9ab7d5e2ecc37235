#include "gateway/core/scheduling/surveyor.h"

#include <memory>
#include <utility>

namespace ferry {
namespace {

constexpr std::size_t kMostSurveysAtOnce = 64;
// For a job whose folders cannot be identified. It counts as surveyed, but matches no node's
// folders.
JobFolders unknownFolders() { return {.fileSystem = 1}; }

}  // namespace

bool Surveyor::begin(JobKey key, const std::string& user) {
  JobDetails details = ledger_.detailsOf(key.id);
  const Account* owner = context_.rules().directory.findAccount(user);
  const JobFolders known = details.survey.identities;
  if (known.fileSystem != 0 || owner == nullptr || details.submitDir.empty()) {
    jobs_.rewrite(key, [&](Job& job) {
      JobClass jobClass = *job.spec.jobClass;
      jobClass.folders = known.fileSystem != 0 ? known : unknownFolders();
      job.spec.jobClass = std::make_shared<const JobClass>(std::move(jobClass));
      tables_.specs.share(job.spec);
    });
    return true;
  }
  if (begun_.size() == kMostSurveysAtOnce) return false;
  begun_[key.id] = details.workDir;
  jobs_.withhold({key.id}, Sign::Add);
  turn_.surveys.push_back(
      {{.origin = context_.cluster(), .id = key.id}, *owner, std::move(details)});
  return true;
}

void Surveyor::surveyed(JobId id, FolderSurvey survey) {
  const auto begun = begun_.extract(id);
  if (!begun) return;
  std::optional<StoredSubmission> submission = ledger_.findSubmission(id);
  if (submission && jobs_.has({id}) && submission->details.workDir == begun.mapped()) {
    if (survey.identities.fileSystem == 0) survey.identities = unknownFolders();
    submission->details.survey = std::move(survey);
    ledger_.addSubmission(std::move(*submission));
  }
  jobs_.withhold({id}, Sign::Remove);
}

}  // namespace ferry
