// The attempts that this cluster runs, its own and its peers', until their origins release them.
//
// An attempt changes only through this class, which keeps the store, the backlog and every counter
// in step with it. A reference to an entry stays valid until that entry is removed.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <tuple>

#include "gateway/core/executor/attempt_counters.h"
#include "gateway/core/peers/quarantine.h"

namespace ferry {

class AttemptTable {
 public:
  // By job before epoch, which is the order of a listing.
  struct ListingOrder {
    bool operator()(const AttemptKey& a, const AttemptKey& b) const {
      return std::tie(a.origin, a.id, a.index, a.epoch, a.attempt) <
             std::tie(b.origin, b.id, b.index, b.epoch, b.attempt);
    }
  };
  using Entries = std::map<AttemptKey, AttemptEntry, ListingOrder>;

  AttemptTable(const Context& context, Turn& turn, Ledger& ledger, SchedulingTables& tables,
               const Quarantine& quarantine)
      : context_(context), turn_(turn), ledger_(ledger), tables_(tables), quarantine_(quarantine) {}

  [[nodiscard]] const Entries& all() const { return entries_; }
  [[nodiscard]] const AttemptEntry* find(const AttemptKey& key) const;
  AttemptEntry* find(const AttemptKey& key);
  // For a message from `origin`, which may act only on what it sent. Another's key is logged, and
  // gives null.
  AttemptEntry* findFrom(const std::string& origin, const AttemptKey& key);
  // The attempts of that origin, or all if none is named.
  std::vector<AttemptEntry*> sentBy(std::string_view origin = "");
  // The latest attempt of a received job that has not been given back, or null.
  [[nodiscard]] const AttemptEntry* findJob(const JobRef& job) const;
  // The same for each element of a received array.
  [[nodiscard]] std::vector<const AttemptEntry*> elementsOf(const JobRef& array) const;
  // For a position in the backlog that is a received job's.
  [[nodiscard]] const AttemptEntry& at(QueuePosition position) const {
    return *byArrival_.at(position.arrival);
  }

  void restore(Attempt attempt);
  AttemptEntry& add(Attempt attempt);
  void update(AttemptEntry& entry, const std::function<void(Attempt&)>& change);
  // For a change that need not be stored.
  void recount(AttemptEntry& entry, const std::function<void()>& change);
  // Stores a change that no counter depends on.
  void markChanged(const AttemptEntry& entry);
  void remove(AttemptEntry& entry);

  // The attempts that are Starting and wait in the back end's own queue.
  [[nodiscard]] const std::set<AttemptKey>& inBackendQueue() const { return inBackendQueue_; }
  // The attempts that are Waiting for their inputs.
  [[nodiscard]] const std::set<AttemptKey>& awaitingInputs() const { return awaitingInputs_; }
  // Returns whether that is news.
  bool markInBackendQueue(const AttemptEntry& entry) {
    return inBackendQueue_.insert(entry.attempt.key).second;
  }

  // An origin's attempts may start only while it is trusted: since this gateway started, the two
  // have confirmed that neither store was rewound.
  [[nodiscard]] bool mayStart(const Attempt& attempt) const;
  [[nodiscard]] Verdict whyUntrusted(const AttemptEntry& entry) const;
  // Returns whether that is news.
  bool trust(const std::string& origin) { return trusted_.insert(origin).second; }
  void distrust(const std::string& origin) { trusted_.erase(origin); }
  // Enters a waiting attempt in the backlog, if it may start now.
  void requalify(AttemptEntry& entry) { countInBacklog(entry, Sign::Add); }

  AttemptCounters& counters() { return counters_; }
  [[nodiscard]] const AttemptCounters& counters() const { return counters_; }
  // The back end has reported its capacity. Returns whether any job had started since its last
  // report.
  bool noteBackendFigures();
  // After SchedulingTables::restartCounting().
  void recount();
  // Ends the turn: stores the attempts that have changed.
  void flush();

 private:
  AttemptEntry& insert(Attempt attempt);
  void count(AttemptEntry& entry, Sign sign);
  void countInBacklog(AttemptEntry& entry, Sign sign);

  const Context& context_;
  Turn& turn_;
  Ledger& ledger_;
  SchedulingTables& tables_;
  const Quarantine& quarantine_;
  AttemptCounters counters_{context_, tables_};
  Entries entries_;
  std::set<AttemptKey> unstored_;
  std::set<std::string, std::less<>> trusted_;
  std::set<AttemptKey> inBackendQueue_;
  std::set<AttemptKey> awaitingInputs_;
  std::uint64_t arrivals_ = 0;
  std::map<std::uint64_t, const AttemptEntry*> byArrival_;  // Those in the backlog.
};

}  // namespace ferry
