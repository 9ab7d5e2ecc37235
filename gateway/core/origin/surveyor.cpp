#include "gateway/core/origin/surveyor.h"

#include <memory>
#include <utility>

namespace ferry {
namespace {

constexpr std::size_t kMostSurveysAtOnce = 64;
// It counts as surveyed, and its folders are equal to none.
constexpr JobFolders kUnknownFolders{.fileSystem = 1};

}  // namespace

bool Surveyor::begin(JobKey key, const std::string& user) {
  JobDetails details = context_.ledger.findDetails(key.id).value_or(JobDetails{});
  const Account* owner = context_.rules.directory.findAccount(user);
  const JobFolders known = details.survey.identities;
  if (known.fileSystem != 0 || owner == nullptr || details.submitDir.empty()) {
    origin_.rewrite(key, [&](Job& job) {
      JobClass jobClass = *job.spec.jobClass;
      jobClass.folders = known.fileSystem != 0 ? known : kUnknownFolders;
      job.spec.jobClass =
          context_.jobClasses.share(std::make_shared<const JobClass>(std::move(jobClass)));
    });
    context_.roomChanged = true;
    return true;
  }
  if (begun_.size() == kMostSurveysAtOnce) return false;
  begun_[key.id] = details.workDir;
  origin_.withhold({key.id}, Sign::Add);
  context_.turn.surveys.push_back(
      {{.origin = context_.cluster(), .id = key.id}, *owner, std::move(details)});
  return true;
}

void Surveyor::surveyed(JobId id, FolderSurvey survey) {
  const auto begun = begun_.extract(id);
  if (!begun) return;
  std::optional<StoredSubmission> submission = context_.ledger.findSubmission(id);
  if (submission && origin_.has({id}) && submission->details.workDir == begun.mapped()) {
    if (survey.identities.fileSystem == 0) survey.identities = kUnknownFolders;
    submission->details.survey = std::move(survey);
    context_.ledger.addSubmission(std::move(*submission));
  }
  origin_.withhold({id}, Sign::Remove);
}

}  // namespace ferry
