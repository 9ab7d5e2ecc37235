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

  // Adds a change to this turn. The ledger's reads do not see it, so a record that is read back
  // must go through its own method below. A CleanupTask's `due` is given by the wall clock, and is
  // converted to retentionTime().
  void write(Change change);
  // This turn's changes so far.
  [[nodiscard]] const std::vector<Change>& changes() const { return changes_; }
  // Replaces a stored clean-up task by one that is due at `until`.
  void putOff(CleanupTask cleanup, WallTime until);

  void addSubmission(StoredSubmission submission);
  [[nodiscard]] std::optional<JobId> findToken(const Token& token) const;
  [[nodiscard]] std::optional<JobDetails> findDetails(JobId id) const;
  // Returns empty details if the job has none, which can happen after a damaged store was salvaged.
  [[nodiscard]] JobDetails detailsOf(JobId id) const {
    return findDetails(id).value_or(JobDetails{});
  }
  [[nodiscard]] std::optional<StoredSubmission> findSubmission(JobId id) const;
  // Whether a stored job has that id, or reserves it.
  [[nodiscard]] bool isIdTaken(JobId id) const;

  // The store without this turn's changes. That is enough for some reads, since no client or peer
  // has been told of those changes yet.
  [[nodiscard]] const Archive& committed() const { return archive_; }

  // Also stores the clean-up tasks that take the job out of `bjobs -a`, and later out of the
  // history.
  void addHistory(JobView job, const Config& config);
  void dropHistory(const JobRef& job);
  [[nodiscard]] std::optional<JobView> findEnded(const JobRef& job) const;
  // The array indexes that the history has for the job. It may include some that dropHistory() has
  // removed in this turn.
  [[nodiscard]] std::set<std::uint32_t> endedIndexes(const JobRef& job) const;

  // A script or an environment is stored for as long as a job or an attempt holds it, or it is
  // retained.
  void holdContents(const JobSpec& spec);
  void releaseContents(const JobSpec& spec);
  void retainContents(const JobSpec& spec, Seconds period);
  void restore(const Retention& retention);
  void expireRetentions();
  [[nodiscard]] std::optional<SteadyTime> deadline() const;
  // Stores the content, unless it is stored already or nothing holds it. The caller must have
  // checked its hash.
  void offerContent(Content content);
  [[nodiscard]] bool hasContent(const ContentRef& content) const;
  [[nodiscard]] std::optional<std::string> findContent(const ContentRef& content) const;

  // Ends the turn, and returns the changes to commit.
  std::vector<Change> take();

 private:
  void storeRetentionTime();
  template <class Record, class Key>
  [[nodiscard]] const Record* findInTurn(const std::map<Key, std::size_t>& places,
                                         const Key& key) const;

  const Archive& archive_;
  RetentionClock clock_;
  Identity identity_;
  bool identityChanged_ = false;
  std::vector<Change> changes_;
  std::size_t lastTurnsChanges_ = 0;
  // Where in changes_ the latest record of each key is.
  std::map<Token, std::size_t> tokens_;
  std::map<JobId, std::size_t> submissions_;
  std::map<JobRef, std::size_t> ended_;
  std::map<ContentHash, std::size_t> contents_;

  std::map<ContentHash, std::uint32_t> holders_;  // An entry is erased at zero.
  std::set<ContentHash> released_;
  std::map<ContentHash, WallTime> retained_;
  std::set<std::pair<WallTime, ContentHash>> expiries_;
};

}  // namespace ferry
