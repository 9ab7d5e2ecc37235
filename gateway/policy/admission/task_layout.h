// Turns a job's tasks, its slots for each and its whole hosts into the slots and the span that the
// scheduler counts.
#pragma once

#include <cstdint>
#include <optional>

#include "schema/client.h"

namespace ferry {

class TaskLayout {
 public:
  explicit TaskLayout(const Submit& submit);

  // Sets the class's tasks, and changes its requirement, which has so far counted the user's tasks.
  // `ownSpan` is the span that the job itself states. Throws syntax::Error.
  void applyTo(JobClass& jobClass, std::optional<Span> ownSpan,
               std::optional<std::uint32_t> boundCpus) const;

 private:
  void spreadOverWholeHosts(JobClass& jobClass, std::optional<Span> ownSpan) const;

  std::uint32_t tasks_;
  std::uint32_t maxTasks_;
  std::uint32_t slotsPerTask_;
  std::uint32_t wholeHosts_;
  bool fillsHosts_;
};

}  // namespace ferry
