// Finds the waiting jobs that a `bmod`, `btop` or `bbot` acts on when it names a job, an element or
// an array.
#pragma once

#include <stdexcept>
#include <vector>

#include "gateway/core/dependencies/gates.h"
#include "gateway/core/origin/dispatcher.h"

namespace ferry {

// The parts of the core that such a change needs.
struct ChangeScope {
  const Context& context;
  Ledger& ledger;
  SchedulingTables& tables;
  JobTable& jobs;
  GateMaker& gates;
  Dispatcher& dispatcher;
};

// Thrown when admit() refuses the changed job.
struct ChangeRefused : std::runtime_error {
  explicit ChangeRefused(const Failure& why)
      : std::runtime_error(why.message), cause(why.cause), subject(why.subject) {}

  FailureCause cause;
  std::string subject;
};

// One waiting job, element or array. The pointer stays valid until that job ends.
struct WaitingPart {
  JobKey key;
  const Job* job = nullptr;  // For an element that is inside its array, this is the array.

  // An array's own record stands for the elements that are inside it.
  [[nodiscard]] std::uint32_t jobs() const {
    return key.index == 0 && job->elements ? job->elements->inside : 1;
  }
};

// For a job or an element, this is just that one. For an array, it is the array and then each
// waiting element that has been taken out of it. The result is empty if nothing waits.
std::vector<WaitingPart> waitingParts(const JobTable& jobs, JobKey key);

}  // namespace ferry
