#include "gateway/core/state/spec_sharing.h"

#include <algorithm>

namespace ferry {
namespace {

// A peer can name any number of users.
constexpr std::size_t kMostSharingUsers = 16'384;

template <auto... kMembers, class Record>
void shareMembers(Record& record, const Record& other) {
  ((record.*kMembers).shareIfEqual(other.*kMembers), ...);
}

std::shared_ptr<const JobClass> sharedWith(JobClass jobClass, const JobClass& other) {
  shareMembers<&JobClass::user, &JobClass::queue, &JobClass::project, &JobClass::userGroup,
               &JobClass::clusters, &JobClass::application, &JobClass::needs, &JobClass::jobGroup,
               &JobClass::aps, &JobClass::reservation, &JobClass::folders, &JobClass::credentials>(
      jobClass, other);
  Requirement& wanted = jobClass.requirement;
  shareMembers<&Requirement::select, &Requirement::order, &Requirement::same, &Requirement::gpu,
               &Requirement::hosts>(wanted, other.requirement);
  const std::vector<Usage>& otherUsage = other.requirement.usage;
  for (std::size_t i = 0; i < std::min(wanted.usage.size(), otherUsage.size()); ++i)
    wanted.usage[i].resource.shareIfEqual(otherUsage[i].resource);
  return std::make_shared<const JobClass>(std::move(jobClass));
}

}  // namespace

void SpecSharing::share(JobSpec& spec) {
  if (previous_.size() > kMostSharingUsers) previous_.clear();
  JobSpec& previous = previous_[spec.jobClass->user];
  if (previous.jobClass) {
    spec.jobClass = *spec.jobClass == *previous.jobClass
                        ? previous.jobClass
                        : sharedWith(*spec.jobClass, *previous.jobClass);
  }
  shareMembers<&JobSpec::fromHost, &JobSpec::script, &JobSpec::environment,
               &JobSpec::screenedEnvironment>(spec, previous);
  previous = {.jobClass = spec.jobClass,
              .fromHost = spec.fromHost,
              .script = spec.script,
              .environment = spec.environment,
              .screenedEnvironment = spec.screenedEnvironment};
}

}  // namespace ferry
