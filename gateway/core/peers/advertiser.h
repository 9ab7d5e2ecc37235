// Tells peers what this cluster offers each of them, and why their jobs wait here. Neither goes
// through the outbox: the latest wins, and a new session gets everything again.
#pragma once

#include "gateway/core/executor/attempt_table.h"

namespace ferry {

class Advertiser {
 public:
  Advertiser(const Context& context, Turn& turn, SchedulingTables& tables, MessageRouter& router,
             const AttemptTable& attempts)
      : context_(context), turn_(turn), tables_(tables), router_(router), attempts_(attempts) {}

  // The peer has a new session, and knows nothing.
  void linkUp(const std::string& peer);
  // The peer counts its Forward as on its way until a summary covers it.
  void forwardArrived(const std::string& peer);

  // Ends the turn, after the channels: sends what has changed and is due.
  void flush();
  [[nodiscard]] std::optional<SteadyTime> deadline() const;

 private:
  using Reasons = std::map<std::string, std::vector<WaitReason>>;

  struct Told {
    std::optional<Summary> summary;  // Without its `applied`.
    std::optional<std::vector<WaitReason>> reasons;
    SteadyTime nextSummary;
  };

  [[nodiscard]] Summary summaryFor(const std::string& peer) const;
  void sendSummaries();
  // False: the entry's origin is told of no more reasons.
  bool addReason(const AttemptEntry& entry, Reasons& byOrigin) const;
  void addReasons(const Bucket& bucket, Reasons& byOrigin) const;
  void sendWaitReasons();

  const Context& context_;
  Turn& turn_;
  SchedulingTables& tables_;
  MessageRouter& router_;
  const AttemptTable& attempts_;
  std::map<std::string, Told, std::less<>> told_;
  std::set<std::string_view> stale_;  // Peers that may be owed a summary. Channels keep the names.
  bool reasonsStale_ = false;
  SteadyTime nextReasons_;
};

}  // namespace ferry
