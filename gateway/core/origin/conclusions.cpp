#include "gateway/core/origin/conclusions.h"

#include <optional>
#include <set>
#include <string>
#include <utility>

namespace ferry {
namespace {

Conclusion conclusionIn(const JobView& job) {
  if (!job.result) return {JobState::Pending};
  return {job.state, job.result->hasExitCode, job.result->exitCode, job.result->postExecCode};
}

// The runs lack one whose start this cluster has not heard of, and a long list of events has gaps.
// So both are read.
std::set<std::string> earlierExecutorsOf(const JobView& job) {
  std::set<std::string> clusters;
  for (const RunUse& run : job.earlierRuns) clusters.insert(run.cluster);
  const JobEvent* forwarded = nullptr;
  for (const JobEvent& event : job.events) {
    if (event.kind == EventKind::Forwarded) forwarded = &event;
    if (event.kind == EventKind::Requeued && forwarded != nullptr) clusters.insert(forwarded->text);
  }
  return clusters;
}

}  // namespace

Conclusion conclusionOf(const JobTable& jobs, JobKey key, Epoch epoch) {
  const std::optional<JobView> job = jobs.lookUp(key);
  return job && job->lastAttempt.epoch == epoch ? conclusionIn(*job) : Conclusion();
}

// It travels as the Release of no attempt. A peer at 0.2.0 passes over that, but could not read a
// new kind of message.
void sendConclusion(MessageRouter& router, const std::string& peer, AttemptKey attempt,
                    const Conclusion& conclusion) {
  attempt.attempt = {};
  router.send(peer, Release{.key = std::move(attempt), .conclusion = conclusion});
}

void tellEarlierExecutors(const Config& config, MessageRouter& router, const JobView& ended) {
  for (const std::string& cluster : earlierExecutorsOf(ended)) {
    if (config.findPeer(cluster) != nullptr)
      sendConclusion(router, cluster, ended.lastAttempt, conclusionIn(ended));
  }
}

}  // namespace ferry
