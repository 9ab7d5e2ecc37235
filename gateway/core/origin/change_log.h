// Stores each change in the state of one of this cluster's own jobs, in the same batch as the
// change itself, and keeps it for a day.
#pragma once

#include "gateway/core/state/context.h"
#include "gateway/core/state/ledger.h"

namespace ferry {

class ChangeLog {
 public:
  ChangeLog(const Context& context, Ledger& ledger) : context_(context), ledger_(ledger) {}

  void restore(const StateChanges& latest) { last_ = latest.last(); }

  // Ends the turn. `changes` are those of unfinished jobs; the ends are found in the ledger.
  void flush(std::vector<StateChange> changes);

 private:
  const Context& context_;
  Ledger& ledger_;
  EventId last_;
  std::uint32_t turnsUntilTrim_ = 0;
};

}  // namespace ferry
