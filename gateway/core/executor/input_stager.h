// Has a received attempt's inputs copied here while it still waits, so that it holds no slot
// meanwhile.
//
// An attempt enters the backlog only once its inputs have arrived. If there is a free slot for it,
// its files are made at once. Otherwise they are made from the cache when it gets its slots, so
// that waiting jobs take no room for copies of the same data.
#pragma once

#include <map>
#include <set>

#include "gateway/core/executor/account_admission.h"
#include "gateway/core/executor/attempt_lifecycle.h"

namespace ferry {

class InputStager {
 public:
  InputStager(const Context& context, Turn& turn, SchedulingTables& tables,
              const MessageRouter& router, AttemptTable& attempts, AttemptLifecycle& lifecycle,
              AccountAdmission& admission)
      : context_(context),
        turn_(turn),
        tables_(tables),
        router_(router),
        attempts_(attempts),
        lifecycle_(lifecycle),
        admission_(admission) {}

  // For an attempt that is Waiting or Starting, and may start. Asks for the next Staging, if one is
  // due.
  void stage(AttemptEntry& entry);
  // That Staging has worked.
  void staged(AttemptEntry& entry, bool isComplete);
  void noteProgress(const AttemptKey& key, Copied copied);

  // Tells the origins of the attempts whose inputs turn out to be slow.
  void wake();
  // Tells them of those that have their inputs now, and wait on.
  void reportArrivals();
  [[nodiscard]] std::optional<SteadyTime> deadline() const;

 private:
  [[nodiscard]] bool hasFreeSlotsFor(const AttemptEntry& entry) const;

  const Context& context_;
  Turn& turn_;
  SchedulingTables& tables_;
  const MessageRouter& router_;
  AttemptTable& attempts_;
  AttemptLifecycle& lifecycle_;
  AccountAdmission& admission_;
  std::set<std::pair<SteadyTime, AttemptKey>> slowFrom_;
  std::vector<AttemptKey> slowEnded_;
};

}  // namespace ferry
