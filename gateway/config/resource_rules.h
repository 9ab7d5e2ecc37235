// What the configuration says about jobs' resources and limits.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "gateway/syntax/resources/resource_options.h"
#include "schema/client.h"

namespace ferry {

// Values that Ferry cannot use, by the jobs that would mean something else without them. Each is
// the reason to refuse those jobs, or empty.
struct UnusableRules {
  std::string forAll;
  std::string forGpus;
  std::string forUsage;  // Jobs that reserve anything.
  std::string forReceived;
};

// Of one queue or application.
struct ResourceRules {
  RunLimits defaults;  // The ceiling, where no default is written.
  RunLimits ceilings;
  StatedRequirement requirement;           // RES_REQ.
  StatedGpu gpu;                           // GPU_REQ.
  std::vector<syntax::UsageRange> ranges;  // RESRSV_LIMIT.
  UnusableRules unusable;
  std::vector<Setting> settings;  // As written, for display.
  std::string description;        // Of an application.
};

// Of the whole cluster.
struct ClusterResources {
  syntax::Dialect dialect;
  MemoryRule memoryRule = MemoryRule::PerProcess;   // Of a limit without `!`.
  Per defaultMethod = Per::Job;                     // RESOURCE_RESERVE_PER_TASK.
  std::map<std::string, Per, std::less<>> methods;  // ReservationUsage.
  StatedGpu gpu;                                    // LSB_GPU_REQ.
  std::map<std::string, ResourceRules, std::less<>> applications;
  std::string defaultApplication;  // DEFAULT_APPLICATION.
  UnusableRules unusable;
  std::vector<Setting> settings;  // The units and defaults in force, for display.
};

}  // namespace ferry
