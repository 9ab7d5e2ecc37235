// What a job, an application, a queue or the cluster states about resources, before units and
// defaults are applied. The gateway merges these levels into the Requirement of resources.h.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "schema/resources.h"
#include "schema/run_setup.h"

namespace ferry {

// `2`, `0.5` or `4GB`.
struct Figure {
  double number = 0;
  std::optional<double> unit;  // In bytes. A size that has none is in the cluster's unit.
};

// One term of a `select` expression, in postfix order.
struct SelectTerm {
  Operation operation = Operation::Number;
  Figure figure;     // With Number.
  std::string text;  // With Text, Name and Defined.
};

struct StatedUsage {
  std::string resource;  // Under its main name: `swp`, not `swap`.
  Figure amount;         // Zero cancels the amount of a lower level.
  Per per = Per::Unset;
};

struct StatedGpu {
  bool asked = false;  // If false, the rest applies only where another level asks for GPUs.
  std::optional<std::uint32_t> count;
  Per per = Per::Unset;
  std::optional<std::string> model;
  std::optional<Figure> memory;
  std::optional<bool> exclusiveProcess;
  std::optional<bool> exclusiveJob;
  std::optional<bool> mps;
};

// One `bsub -R`, or one RES_REQ.
struct StatedRequirement {
  std::vector<SelectTerm> select;
  std::vector<OrderKey> order;
  std::vector<std::string> same;
  std::vector<StatedUsage> usage;
  std::optional<Span> span;
  StatedGpu gpu;       // From `rusage[ngpus_physical=N]` and its older names.
  bool timed = false;  // `rusage` has a duration or a decay, which Ferry does not follow.
  std::optional<std::uint32_t> boundCpus;  // From `affinity`: the CPUs that each task is bound to.
  std::vector<std::string> hints;          // The parts that Ferry has no use for, as written.
};

struct StatedProcessLimit {
  ProcessResource resource = ProcessResource::CoreSize;
  Figure amount;
};

struct StatedMemoryLimit {
  Figure size;
  bool hard = false;  // See MemoryRule::Hard.
};

}  // namespace ferry
