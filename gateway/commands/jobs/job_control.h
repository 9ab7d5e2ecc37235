// The code that bkill, bstop, bresume and brequeue share: it selects the jobs, sends the action,
// and prints the outcome for each job.
#pragma once

#include <string_view>
#include <vector>

#include "gateway/commands/session.h"

namespace ferry {

struct JobOrder {
  Action action;
  std::string_view participle;  // As in `Job <1> is being stopped`.
  std::int32_t signal = 0;
};

// Whether the operands name jobs one by one, and not by `0` or a filter.
bool namesJobs(const syntax::Arguments& arguments);

enum class Arrays : std::uint8_t {
  Whole,  // One reference stands for an array with any element that is selected.
  ByElement,
};

// Returns the jobs that the operands name. If they name none, it returns the jobs in `states` that
// the filters select; empty `states` means all unfinished jobs. Throws syntax::Error.
std::vector<JobRef> selectJobs(Session& session, const syntax::Arguments& arguments,
                               std::vector<JobState> states, Arrays arrays = Arrays::Whole);

// Sends the action to the gateway, and returns one outcome for each job.
std::vector<ControlOutcome> sendOrder(Client& client, std::vector<JobRef> jobs,
                                      const JobOrder& order);

// Does the same, and returns the exit code. It prints a line for each job, or
// with `inBulk` one line for all.
int giveOrder(Session& session, const std::vector<JobRef>& jobs, const JobOrder& order,
              bool inBulk = false);

}  // namespace ferry
