#include "gateway/core/requests/waiting_parts.h"

#include <algorithm>

namespace ferry {

bool isWaiting(const Job& job) {
  if (job.adopted) return false;
  return job.afterwards != Afterwards::End ||
         (job.intent != Intent::Kill && !hasStarted(phaseOf(job)));
}

std::vector<WaitingPart> waitingParts(const Origin& origin, JobKey key) {
  const Job* named = origin.find(key);
  if (named == nullptr) named = origin.findHolder(key);
  if (named == nullptr || !isWaiting(*named)) return {};
  std::vector<WaitingPart> parts{{key, named}};
  if (key.index != 0) return parts;
  const std::map<JobKey, Job>& jobs = origin.jobs();
  for (auto next = jobs.upper_bound(key); next != jobs.end() && next->first.id == key.id; ++next) {
    if (isWaiting(next->second)) parts.push_back({next->first, &next->second});
  }
  if (std::ranges::none_of(parts, &WaitingPart::jobs)) parts.clear();
  return parts;
}

}  // namespace ferry
