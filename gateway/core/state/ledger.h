// The core's view of the store. It gathers one turn's changes, and its reads already include them.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "gateway/config/config.h"
#include "gateway/core/state/retention_clock.h"
#include "schema/changes.h"

namespace ferry {

class Ledger {
 public:
  // Each take() must have been committed to `archive` before the ledger is used again.
  Ledger(const Archive& archive, Now now) : archive_(archive), clock_(now) {}

  void setTime(Now now) { clock_.advance(now); }
  [[nodiscard]] WallTime retentionTime() const { return clock_.time(); }

  void restore(Identity identity);
  [[nodiscard]] const Identity& identity() const { return identity_; }
  // What the caller changes is stored with this turn.
  Identity& changeIdentity() {
    identityChanged_ = true;
    return identity_;
  }

  // For records that nobody reads back through the ledger. A CleanupTask is given as due by the
  // wall clock, and is stored as due by retentionTime().
  void write(Change change);

  void addSubmission(StoredSubmission submission);
  [[nodiscard]] std::optional<JobId> findToken(const Token& token) const;
  [[nodiscard]] std::optional<JobDetails> findDetails(JobId id) const;
  // Empty ones if there are none, as can be after a damaged store was salvaged.
  [[nodiscard]] JobDetails detailsOf(JobId id) const {
    return findDetails(id).value_or(JobDetails{});
  }
  [[nodiscard]] std::optional<StoredSubmission> findSubmission(JobId id) const;

  // For what need not include this turn's changes, of which nobody has been told yet.
  [[nodiscard]] const Archive& committed() const { return archive_; }

  // Also stores the clean-up tasks that take the job out of `bjobs -a`, and later out of the
  // history.
  void addHistory(JobView job, const Config& config);
  void dropHistory(const JobRef& job);
  [[nodiscard]] std::optional<JobView> findEnded(const JobRef& job) const;
  // It may also name some that have just left the history.
  [[nodiscard]] std::set<std::uint32_t> endedIndexes(const JobRef& job) const;

  // A script or an environment is stored for as long as a job or an attempt holds it, or it is
  // retained.
  void holdContents(const JobSpec& spec);
  void releaseContents(const JobSpec& spec);
  void retainContents(const JobSpec& spec, Seconds period);
  void restore(const Retention& retention);
  void expireRetentions();
  [[nodiscard]] std::optional<SteadyTime> deadline() const;
  // Stores it, unless it is there already or nothing holds it. The hash must be right.
  void offerContent(Content content);
  [[nodiscard]] bool hasContent(const ContentRef& content) const;
  [[nodiscard]] std::optional<std::string> findContent(const ContentRef& content) const;

  // Ends the turn.
  std::vector<Change> take();

 private:
  void storeRetentionTime();
  template <class Record, class Key>
  [[nodiscard]] const Record* fresh(const std::map<Key, std::size_t>& places, const Key& key) const;

  const Archive& archive_;
  RetentionClock clock_;
  Identity identity_;
  bool identityChanged_ = false;
  std::vector<Change> changes_;
  // Where in changes_ the latest record of each key is.
  std::map<Token, std::size_t> tokens_;
  std::map<JobId, std::size_t> submissions_;
  std::map<JobRef, std::size_t> ended_;
  std::map<ContentHash, std::size_t> contents_;

  std::map<ContentHash, std::uint32_t> holders_;  // None is zero.
  std::set<ContentHash> released_;
  std::map<ContentHash, WallTime> retained_;
  std::set<std::pair<WallTime, ContentHash>> expiries_;
};

}  // namespace ferry
