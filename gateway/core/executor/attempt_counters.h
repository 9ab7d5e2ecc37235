// Counts attempts in the scheduling tables: room, limits, shares and holds. Only AttemptTable uses
// it.
#pragma once

#include <set>

#include "gateway/core/executor/attempt_entry.h"
#include "gateway/core/state/scheduling_tables.h"

namespace ferry {

class AttemptCounters {
 public:
  AttemptCounters(const Context& context, SchedulingTables& tables)
      : context_(context), tables_(tables) {}

  // Everything but the backlog.
  void count(AttemptEntry& entry, Sign sign);
  // The limits and the shares alone.
  void countUse(const AttemptEntry& entry, Sign sign);
  // What it holds and until when, for plans.
  void countHold(AttemptEntry& entry, Sign sign);

  // A back end that queues jobs counts a running job in its own figures, but only from its first
  // report after the start. Until then the job's room is taken off here.
  void noteStarted(const AttemptKey& key) { notInBackendFigures_.insert(key); }
  // Such a report has come. The caller passes each of these to countRoom().
  std::set<AttemptKey> takeStarted() { return std::exchange(notInBackendFigures_, {}); }
  void countRoom(AttemptEntry& entry);

  // The slots that jobs will take as soon as their accounts have been looked up, or their prompt
  // inputs have arrived.
  [[nodiscard]] std::uint64_t promisedSlots() const { return promisedSlots_ + promisedToInputs_; }
  // The slots of those with prompt inputs, and of that account's jobs whose inputs are slow.
  [[nodiscard]] std::uint64_t slotsAwaitedByInputs(const std::string& account) const;

 private:
  const Context& context_;
  SchedulingTables& tables_;
  std::set<AttemptKey> notInBackendFigures_;
  std::uint64_t promisedSlots_ = 0;
  std::uint64_t promisedToInputs_ = 0;
  std::map<std::string, std::uint64_t> awaitingSlowInputs_;  // By account.
};

// Whether this cluster is the attempt's origin too.
inline bool isOwn(const Context& context, const Attempt& attempt) {
  return attempt.key.origin == context.cluster();
}

// How much of its run limit the attempt has used.
Millis timeRun(const Context& context, const Attempt& attempt);

}  // namespace ferry
