#include "gateway/core/origin/forwarding.h"

#include <memory>
#include <utility>

#include "gateway/core/origin/screening.h"

namespace ferry {
namespace {

// A runner of revision 1 takes any folder of the job's path for the job's own. One that nobody can
// enter makes it use a private folder, of which it reports whether files were left there.
constexpr const char* kFolderThatCannotExist = "/dev/null/private";

bool comparesNoFolders(const Context& context, const std::string& peer) {
  const PeerCapacity* capacity = context.capacity.findPeer(peer);
  return capacity != nullptr && capacity->summary() &&
         capacity->summary()->revision < kFolderRevision;
}

}  // namespace

Forward forwardOf(const Context& context, const Job& job) {
  const Placement& placement = *job.placement;
  const PeerConfig* peer = context.config().findPeer(placement.cluster);
  Forward forward{.key = placement.key,
                  .spec = job.spec,
                  .details = context.ledger.findDetails(job.id).value_or(JobDetails{}),
                  .queue = placement.queue,
                  .runAs = context.rules.exportsOf(job.spec.jobClass->user, placement.cluster),
                  .sharedFiles = peer != nullptr && peer->sharedFiles,
                  .mobility = placement.mobility};
  const bool leaves = placement.cluster != context.cluster();
  if (placement.tasks > 0 || (leaves && job.spec.jobClass->credentials != Credentials{})) {
    JobClass jobClass = *job.spec.jobClass;
    if (placement.tasks > 0) jobClass.maxTasks = placement.tasks;
    if (leaves) jobClass.credentials = {};
    forward.spec.jobClass = std::make_shared<const JobClass>(std::move(jobClass));
  }
  if (!leaves) return forward;
  forward.spec.environment = environmentFor(job.spec, placement);
  forward.spec.screenedEnvironment = {};
  forward.details.programVariables.clear();
  if (comparesNoFolders(context, placement.cluster)) {
    // It may be upgraded before this arrives, and must then act as it would have.
    forward.mobility = Mobility::Unstated;
    if (!forward.sharedFiles) forward.details.workDir = kFolderThatCannotExist;
  }
  return forward;
}

}  // namespace ferry
