// What one level (a job, an application, a queue or the cluster) says about resources. Sizes are
// explicit by now; what the level leaves open is for the next one to say.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "schema/bounds.h"
#include "schema/resources.h"

namespace ferry::syntax {

// What a text leaves to the cluster at which it is written.
struct Dialect {
  double limitUnit = bounds::kKiB;  // The bytes in a bare number of a memory limit.
  double sizeUnit = bounds::kMiB;   // The same for `mem` and `swp` in a requirement.
  std::string localType = "local";  // What `type == local` stands for.
};

struct StatedGpu {
  bool asked = false;
  std::optional<std::uint32_t> count;
  Per per = Per::Unset;
  std::optional<std::string> model;
  std::optional<std::uint64_t> memoryBytes;
  std::optional<bool> exclusiveProcess;
  std::optional<bool> exclusiveJob;
  std::optional<bool> mps;
};

struct StatedRequirement {
  std::vector<SelectStep> select;
  std::vector<OrderKey> order;
  std::vector<std::string> same;
  std::vector<Usage> usage;  // An amount may be zero, and its method Unset.
  std::optional<Span> span;
  StatedGpu gpu;       // From `rusage[ngpus_physical=N]` and its older names.
  bool timed = false;  // `rusage` has a duration or a decay, which Ferry does not follow.
};

// One entry of RESRSV_LIMIT, in thousandths.
struct UsageRange {
  std::string resource;
  std::int64_t min = 0;
  std::int64_t max = 0;
};

}  // namespace ferry::syntax
