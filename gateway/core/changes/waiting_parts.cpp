#include "gateway/core/changes/waiting_parts.h"

#include <algorithm>

namespace ferry {

std::vector<WaitingPart> waitingParts(const JobTable& jobs, JobKey key) {
  const Job* named = jobs.find(key);
  if (named == nullptr) named = jobs.findHolder(key);
  if (named == nullptr || !isWaiting(*named)) return {};
  std::vector<WaitingPart> parts{{key, named}};
  if (key.index != 0) return parts;
  for (const Job* next = jobs.after(key); next != nullptr && next->id == key.id;
       next = jobs.after(next->key())) {
    if (isWaiting(*next)) parts.push_back({next->key(), next});
  }
  if (std::ranges::none_of(parts, &WaitingPart::jobs)) parts.clear();
  return parts;
}

}  // namespace ferry
