// Holds back the jobs that were in the store when the gateway started. If the store was rewound,
// some of them have run since, and only the peers know which.
//
// After an ordinary start they wait a moment for each target's handshake, which is what shows a
// rewind. Once a rewind is known they wait for every peer, or for a person to abandon it.
#pragma once

#include <set>

#include "gateway/core/peers/message_router.h"

namespace ferry {

class Quarantine {
 public:
  Quarantine(const Context& context, Turn& turn, Ledger& ledger, MessageRouter& router)
      : context_(context), turn_(turn), ledger_(ledger), router_(router) {}

  // Call this before any new job is given an id.
  void start();

  // A peer's handshake, or the spool, shows that this store is behind.
  void noteRewind();
  [[nodiscard]] bool hasHeard(const std::string& peer) const { return !unheard_.contains(peer); }
  // The peer has reported every job of ours that it has, or an administrator has abandoned it.
  void stopAwaiting(const std::string& peer);

  // The highest id that should be held back now, if any. The caller puts that in force with
  // holdUpTo(), inside JobTable::requalify().
  JobId update();
  void holdUpTo(JobId highest) { heldUpTo_ = highest; }
  [[nodiscard]] JobId heldUpTo() const { return heldUpTo_; }
  [[nodiscard]] bool holds(JobId job) const { return job <= heldUpTo_; }
  // The verdict for a job that is held back.
  [[nodiscard]] Verdict why() const;

  [[nodiscard]] std::optional<SteadyTime> deadline() const { return graceEnds_; }

 private:
  [[nodiscard]] bool awaitsTarget() const;

  const Context& context_;
  Turn& turn_;
  Ledger& ledger_;
  MessageRouter& router_;
  JobId lastJobAtStart_;
  JobId heldUpTo_;
  std::set<std::string, std::less<>> unheard_;
  std::optional<SteadyTime> graceEnds_;
};

}  // namespace ferry
