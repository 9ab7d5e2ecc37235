// Tells peers what this cluster offers each of them, why their jobs wait here, and what its cache
// holds of theirs. None of this goes through the outbox, since each message replaces the previous
// one and a new session is sent all again.
#pragma once

#include "gateway/core/executor/attempt_table.h"

namespace ferry {

class Advertiser {
 public:
  Advertiser(const Context& context, Turn& turn, SchedulingTables& tables, MessageRouter& router,
             const AttemptTable& attempts)
      : context_(context), turn_(turn), tables_(tables), router_(router), attempts_(attempts) {}

  // A new session has begun, so the peer must be told everything again.
  void linkUp(const std::string& peer);
  // The peer counts a Forward as on its way until a summary covers it. So it is sent a summary at
  // once, even if nothing else has changed.
  void forwardArrived(const std::string& peer);

  void setCacheContents(std::map<std::string, CacheContents> byOrigin);
  // Sends what has changed and is due. Call it at the end of the turn, after Channel::flush().
  void flush();
  [[nodiscard]] std::optional<SteadyTime> deadline() const;

 private:
  using Reasons = std::map<std::string, std::vector<WaitReason>>;

  // What a peer was last sent.
  struct LastSent {
    std::optional<Summary> summary;  // Without its `applied`.
    std::optional<std::vector<WaitReason>> reasons;
    std::optional<CacheContents> cache;
    SteadyTime nextSummary;
    SteadyTime nextDigest;

    [[nodiscard]] SteadyTime due() const { return std::max(nextSummary, nextDigest); }
  };

  void sendSummaries();
  // Returns false, and adds nothing, if the attempt's origin already has the most reasons allowed.
  bool addReason(const AttemptEntry& entry, Reasons& byOrigin) const;
  void addReasons(const Bucket& bucket, Reasons& byOrigin) const;
  void sendWaitReasons();
  void sendCacheContents();

  const Context& context_;
  Turn& turn_;
  SchedulingTables& tables_;
  MessageRouter& router_;
  const AttemptTable& attempts_;
  std::map<std::string, LastSent, std::less<>> lastSent_;
  // The peers that may be owed a summary. The views point to the keys of the router's channels.
  std::set<std::string_view> stale_;
  std::map<std::string, CacheContents> cacheContents_;  // By origin.
  bool cacheStale_ = false;
  bool reasonsStale_ = false;
  SteadyTime nextReasons_;
};

}  // namespace ferry
