// The log of changes in the states of this cluster's own jobs, which the API serves as events.
#pragma once

#include "schema/job_view.h"

namespace ferry {

// Ids ascend, with gaps. A turn's first id is the time in microseconds unless that would not
// ascend, so a store that was rewound does not give an id twice.
using EventId = Strong<struct EventIdTag>;

struct StateChange {
  JobKey job;
  std::string user;
  JobState state = JobState::Unset;
  std::string cluster;  // Where it is placed, if anywhere.
  std::optional<std::int32_t> exitCode;
};

// Those of one turn, which has at least one.
struct StateChanges {
  EventId previous;  // The last id before these.
  EventId first;
  WallTime time;
  std::vector<StateChange> changes;

  [[nodiscard]] EventId last() const { return {first.value + changes.size() - 1}; }
};

}  // namespace ferry
