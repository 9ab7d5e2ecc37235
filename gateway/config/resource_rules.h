// What the configuration says about jobs' resources and limits.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "gateway/syntax/resources/resource_options.h"
#include "schema/client.h"
#include "schema/job.h"

namespace ferry {

// If Ferry cannot use a value, it refuses the jobs that would mean something else without it. Each
// member is the reason to refuse one kind of job, or is empty.
struct UnusableRules {
  std::string forAll;
  std::string forGpus;
  std::string forUsage;  // It applies to jobs that reserve anything.
  std::string forReceived;
};

// These are the rules of one queue or application.
struct ResourceRules {
  RunLimits defaults;  // Where no default is written, it equals the ceiling.
  RunLimits ceilings;
  std::vector<ProcessLimit> processDefaults;  // As for the two above.
  std::vector<ProcessLimit> processCeilings;
  WarningSignal warning;
  StatedRequirement requirement;           // RES_REQ.
  StatedGpu gpu;                           // GPU_REQ.
  std::vector<syntax::UsageRange> ranges;  // RESRSV_LIMIT.
  Container container;
  UnusableRules unusable;
  std::vector<Setting> settings;  // They are kept as written, for display.
  std::string description;        // Only an application has one here.
};

// These are the rules of the whole cluster.
struct ClusterResources {
  syntax::Dialect dialect;
  MemoryRule memoryRule = MemoryRule::PerProcess;   // It applies to a memory limit without `!`.
  Per defaultMethod = Per::Job;                     // RESOURCE_RESERVE_PER_TASK.
  std::map<std::string, Per, std::less<>> methods;  // ReservationUsage.
  StatedGpu gpu;                                    // LSB_GPU_REQ.
  std::map<std::string, ResourceRules, std::less<>> applications;
  std::string defaultApplication;  // DEFAULT_APPLICATION.
  UnusableRules unusable;
  std::vector<Setting> settings;  // They show the units and defaults in force.
};

}  // namespace ferry
