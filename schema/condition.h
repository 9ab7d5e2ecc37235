// A dependency of `bsub -w` or `bwait`, in postfix order.
#pragma once

#include "schema/job.h"

namespace ferry {

enum class ConditionTest : std::uint8_t {
  And,
  Or,
  Not,
  // Each of the step's jobs must pass these.
  Done,
  Ended,
  Started,
  Exit,
  PostDone,
  PostError,
  // These count an array's elements.
  CountDone,
  CountEnded,
  CountExited,
  CountHeld,
  CountPending,
  CountRunning,
  CountStarted,
};

enum class Comparison : std::uint8_t {
  None,  // Any exit code; all elements.
  Equal,
  NotEqual,
  Less,
  LessOrEqual,
  Greater,
  GreaterOrEqual,
};

struct ConditionStep {
  ConditionTest test = ConditionTest::Done;
  Comparison comparison = Comparison::None;
  std::int64_t number = 0;
  std::vector<JobRef> jobs;  // Sorted.
  bool paired = false;  // `[*]`: each element waits for the one in its place in each of `jobs`.
};

using Condition = std::vector<ConditionStep>;

// A step as a submission states it. The gateway finds its jobs, so `step.jobs` is empty.
struct StatedStep {
  ConditionStep step;
  std::string text;  // How messages name the jobs. Only And, Or and Not leave it empty.
  JobId id;          // 0: the jobs are found by `name`.
  std::string name;
  bool nameIsPrefix = false;
  std::vector<IndexRange> indexes;  // If not empty, only these elements of an array count.
};

}  // namespace ferry
