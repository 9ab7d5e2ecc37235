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

// Names a set of jobs that conditions share. See JobSetVersion.
using JobSetId = Strong<struct JobSetIdTag>;

struct ConditionStep {
  ConditionTest test = ConditionTest::Done;
  Comparison comparison = Comparison::None;
  std::int64_t number = 0;
  std::vector<JobRef> jobs;  // Sorted.
  // Set by `[*]`: the n-th element of the waiting array depends on the n-th element of each array
  // in `jobs`.
  bool paired = false;
  // If there is a set, the step's jobs are its members in that version, and `jobs` is empty.
  JobSetId set;
  std::uint32_t setVersion = 0;
};

using Condition = std::vector<ConditionStep>;

// A step as a submission states it. The gateway finds its jobs, so `step` names none.
struct StatedStep {
  ConditionStep step;
  std::string text;  // How messages name the jobs. It is empty only for And, Or and Not.
  JobId id;          // 0: the jobs are found by `name`.
  std::string name;
  bool nameIsPrefix = false;
  std::vector<IndexRange> indexes;  // If not empty, only these elements of an array count.
  std::string origin;               // With `id`. If not empty, the job was received from there.
  bool mayMatchNone = false;        // If no job has the name, the step holds.
};

}  // namespace ferry
