// Makes a job's requirement and limits explicit. The job's own options override its application's,
// those override its queue's, and those the cluster's. docs/reference/resources.md has the rules.
#pragma once

#include "gateway/config/config.h"
#include "gateway/policy/admission/task_layout.h"

namespace ferry {

// The application that `bsub -app` names, or else DEFAULT_APPLICATION. It may be empty.
const std::string& applicationOf(const Config& config, const Submit& submit);

// The job's container: its application's, or else its queue's. The image is empty if the submitter
// should have chosen one, and has not.
Container containerFor(const Config& config, const JobClass& jobClass,
                       const std::string& chosenImage);

// One submission's resource options, merged once for all the queues that it may go to. They must
// have passed checkStatedValuesAreSound(), and the configuration must outlast this. Both methods
// throw syntax::Error with the reason to refuse the job.
class Resolution {
 public:
  Resolution(const Config& config, const Submit& submit);

  // Sets the requirement and the limits of a job class that has its tasks already.
  void resolve(const QueueConfig& queue, JobClass& jobClass) const;

 private:
  [[nodiscard]] std::vector<Usage> usageOf(std::vector<Usage> stated) const;
  [[nodiscard]] GpuRequest gpuOf(StatedGpu stated) const;
  [[nodiscard]] RunLimits limitsIn(const ResourceRules& queue) const;

  const Config& config_;
  ResourceRules application_;
  StatedRequirement job_;  // Without its `select`.
  std::vector<SelectStep> select_;
  std::vector<HostChoice> hosts_;
  RunLimits limits_;
  TaskLayout layout_;
  bool exclusive_;
  bool limitsEachHost_;
};

}  // namespace ferry
