#include "schema/client_version.h"

#include <algorithm>

#include "schema/logic/abilities.h"

namespace ferry {
namespace {

bool namesElements(const std::vector<JobRef>& jobs) {
  return std::ranges::any_of(jobs, [](const JobRef& job) { return job.index != 0; });
}

bool isForWorkflows(const RequestBody& body) {
  return std::visit(
      Overloaded{[](const Submit& submit) {
                   const JobDetails& details = submit.details;
                   return !needsOf(details).empty() || !details.dependency.empty() ||
                          details.begin != WallTime() || details.requeue != RequeueRule() ||
                          details.mail != MailWishes() || !submit.jobGroup.empty();
                 },
                 [](const ListJobs& list) {
                   return namesElements(list.jobs) || !list.filter.jobGroup.empty();
                 },
                 [](const ControlJobs& control) { return namesElements(control.jobs); },
                 [](const AwaitJob& await) {
                   return await.job.index != 0 || await.whileIn != JobState::Unset;
                 },
                 [](const Peek& peek) { return peek.job.index != 0; },
                 [](const auto&) { return false; }},
      body);
}

}  // namespace

std::uint32_t versionNeededBy(const RequestBody& body) {
  // Not the lowest, but no gateway with a lower one knows batches.
  if (std::holds_alternative<SubmitMany>(body)) return kNewestClientProtocolVersion;
  const auto* submit = std::get_if<Submit>(&body);
  if (submit != nullptr && !submit->reservation.empty()) return kReservationProtocolVersion;
  if (isForWorkflows(body)) return kWorkflowProtocolVersion;
  const bool hasResources = submit != nullptr && (submit->resources != ResourceOptions() ||
                                                  !submit->details.copies.empty());
  return hasResources ? kResourcesProtocolVersion : kClientProtocolVersion;
}

}  // namespace ferry
