#include "gateway/core/peers/peer_bounds.h"

#include <algorithm>

#include "schema/bounds.h"
#include "schema/logic/host_list.h"
#include "schema/logic/run_bounds.h"

namespace ferry {
namespace {

void clip(std::initializer_list<std::string*> texts) {
  for (std::string* text : texts) {
    if (text->size() <= bounds::kTextBytes) continue;
    text->resize(bounds::kTextBytes);
    text->shrink_to_fit();
  }
}

void clip(Verdict& verdict) {
  clip({&verdict.cluster, &verdict.queue, &verdict.source, &verdict.givenReason,
        &verdict.givenDetail, &verdict.givenRemedy});
  verdict.arguments.resize(std::min(verdict.arguments.size(), kMostVerdictArguments));
  for (std::string& argument : verdict.arguments) clip({&argument});
}

// A few bytes can name many hosts, and a job that names hosts is tried on each.
void clip(std::vector<HostClass>& classes) {
  std::size_t room = bounds::kHosts;
  for (HostClass& alike : classes) {
    alike.hosts = static_cast<std::uint32_t>(std::min<std::size_t>(alike.hosts, room));
    room -= alike.hosts;
    alike.names = splitHostList(alike.names, alike.hosts).first;
    clip({&alike.type, &alike.model, &alike.gpuModel, &alike.profile});
  }
  std::erase_if(classes, [](const HostClass& alike) { return alike.hosts == 0; });
}

}  // namespace

void truncateToBounds(Execution& execution, WallTime now) {
  clip({&execution.account});
  if (auto& start = execution.start) clip({&start->host, &start->workDir, &start->home});
  if (auto& result = execution.result) clip({&result->message});
  if (execution.refusal) clip(*execution.refusal);
  if (execution.start) boundHosts(*execution.start);
  if (execution.result) boundReturnedFiles(*execution.result);
  if (execution.phase != Phase::Ended) {
    execution.result.reset();
  } else if (!execution.result) {
    execution.result = {
        .time = now, .reason = EndReason::Lost, .message = "its cluster reported no result"};
  }
}

void truncateToBounds(Summary& summary) {
  clip({&summary.host, &summary.admin, &summary.problem});
  summary.abilities.resize(std::min(summary.abilities.size(), bounds::kListEntries));
  clip(summary.hosts);
  constexpr std::size_t kMostHolds = 1024;
  summary.holds.resize(std::min(summary.holds.size(), kMostHolds));
  for (QueueOffer& offer : summary.queues) clip(offer.hosts);
}

void truncateToBounds(WaitReasons& reasons) {
  reasons.reasons.resize(std::min(reasons.reasons.size(), bounds::kJobsPerRequest));
  for (WaitReason& reason : reasons.reasons) {
    clip({&reason.user, &reason.project});
    clip(reason.verdict);
    reason.jobs.resize(std::min(reason.jobs.size(), bounds::kJobsPerRequest));
  }
}

}  // namespace ferry
