#include "gateway/core/requests/waiting_parts.h"

#include <algorithm>

namespace ferry {

bool isWaiting(const Job& job) {
  if (job.adopted) return false;
  return job.afterwards != AfterKill::End ||
         (job.intent != Intent::Kill && !hasStarted(phaseOf(job)));
}

std::vector<WaitingPart> waitingParts(const JobTable& jobs, JobKey key) {
  const Job* named = jobs.find(key);
  if (named == nullptr) named = jobs.findHolder(key);
  if (named == nullptr || !isWaiting(*named)) return {};
  std::vector<WaitingPart> parts{{key, named}};
  if (key.index != 0) return parts;
  for (auto next = jobs.all().upper_bound(key);
       next != jobs.all().end() && next->first.id == key.id; ++next) {
    if (isWaiting(next->second)) parts.push_back({next->first, &next->second});
  }
  if (std::ranges::none_of(parts, &WaitingPart::jobs)) parts.clear();
  return parts;
}

}  // namespace ferry
