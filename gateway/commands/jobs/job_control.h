// What bkill, bstop, bresume and brequeue share: choosing jobs, and answering for each.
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

// The jobs that are named, or else those that the filters select among jobs in `states`; with no
// states, among unfinished jobs. Throws syntax::Error.
std::vector<JobRef> selectJobs(Session& session, const syntax::Arguments& arguments,
                               std::vector<JobState> states, Arrays arrays = Arrays::Whole);

// Prints a line for each job, or `inBulk` one for all, and returns the exit code.
int giveOrder(Session& session, const std::vector<JobRef>& jobs, const JobOrder& order,
              bool inBulk = false);

}  // namespace ferry
