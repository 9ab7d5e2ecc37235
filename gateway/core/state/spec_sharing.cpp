#include "gateway/core/state/spec_sharing.h"

#include <algorithm>

namespace ferry {
namespace {

// A peer can name any number of users.
constexpr std::size_t kMostSharingUsers = 16'384;
constexpr std::size_t kRecentClasses = 8;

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
  if (byUser_.size() > kMostSharingUsers) byUser_.clear();
  auto& [previous, classes] = byUser_[spec.jobClass->user];
  const auto equal = std::find_if(classes.rbegin(), classes.rend(),
                                  [&](const auto& recent) { return *recent == *spec.jobClass; });
  if (equal != classes.rend()) {
    spec.jobClass = *equal;
  } else {
    if (!classes.empty()) spec.jobClass = sharedWith(*spec.jobClass, *classes.back());
    if (classes.size() == kRecentClasses) classes.erase(classes.begin());
    classes.push_back(spec.jobClass);
  }
  shareMembers<&JobSpec::fromHost, &JobSpec::script, &JobSpec::environment,
               &JobSpec::screenedEnvironment>(spec, previous);
  previous = {.fromHost = spec.fromHost,
              .script = spec.script,
              .environment = spec.environment,
              .screenedEnvironment = spec.screenedEnvironment};
}

}  // namespace ferry
