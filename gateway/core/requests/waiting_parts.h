// What a change to a job, an element or an array acts on.
#pragma once

#include <stdexcept>
#include <vector>

#include "gateway/core/origin/dispatcher.h"

namespace ferry {

// The parts of the core that such a change needs.
struct ChangeScope {
  const Context& context;
  Ledger& ledger;
  SchedulingTables& tables;
  JobTable& jobs;
  Dispatcher& dispatcher;
};

// A refusal of admission, with its cause.
struct ChangeRefused : std::runtime_error {
  explicit ChangeRefused(const Failure& why)
      : std::runtime_error(why.message), cause(why.cause), subject(why.subject) {}

  FailureCause cause;
  std::string subject;
};

// The pointer lasts until a job ends.
struct WaitingPart {
  JobKey key;
  const Job* job = nullptr;  // The array's, for an element that is inside it.

  // An array's own record stands for the elements that are inside it.
  [[nodiscard]] std::uint32_t jobs() const {
    return key.index == 0 && job->elements ? job->elements->inside : 1;
  }
};

// Whether the job has a start ahead of it: it has had none, or it is being requeued.
bool isWaiting(const Job& job);

// The job or element if it waits; or the array, and then its waiting elements that are not inside
// it. Empty if nothing waits.
std::vector<WaitingPart> waitingParts(const JobTable& jobs, JobKey key);

}  // namespace ferry
