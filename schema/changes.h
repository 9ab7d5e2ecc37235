// The boundary between the core and the store: changes go in, and the core reads back the little
// that it does not keep in memory.
#pragma once

#include <optional>
#include <variant>

#include "schema/records.h"
#include "schema/state_changes.h"

namespace ferry {

// Adds an ended job to the history, where `bjobs -a` lists it. It replaces any entry with the same
// JobRef. This cluster's own jobs are added without their details, because their StoredSubmission
// still holds those.
struct AddHistory {
  JobView job;
};
// Takes a job out of the history, because it is unfinished again.
struct DropHistory {
  JobRef job;
};
struct DropRetention {
  ContentHash hash{};
};
struct DropJob {
  JobId id;
  std::uint32_t index = 0;
};
struct DropAttempt {
  AttemptKey key;
};
struct DropOutboxEntry {
  std::string peer;
  Sequence sequence;
};
struct DropContent {
  ContentHash hash{};
};
struct DropEdit {
  std::uint64_t number = 0;
};
struct DropReservation {
  std::string id;
};
struct DropJobGroup {
  std::string path;
};
struct DropJobSetVersion {
  JobSetId set;
  std::uint32_t version = 0;
};
struct DropAccessToken {
  ContentHash hash{};
};
// Deletes the oldest records whose ids are all below `before`.
struct DropStateChanges {
  static constexpr std::uint32_t kMostRecords = 1000;

  EventId before;
};
// Deletes a stored clean-up task. For Unlist and Forget the store also does the task's work, unless
// the job's entry in the history now belongs to another attempt.
struct FinishCleanup {
  CleanupTask cleanup;
  bool putOff = false;  // Only delete the task, since a later one will do the work.

  // Whether it unlists or forgets a job.
  [[nodiscard]] bool expiresJob() const {
    return !putOff && (cleanup.kind == CleanupKind::Unlist || cleanup.kind == CleanupKind::Forget);
  }
  // A job that has run again since has later clean-up tasks of its own.
  [[nodiscard]] bool isFor(const JobView& ended) const {
    return ended.lastAttempt.attempt == cleanup.key.attempt &&
           ended.lastAttempt.epoch == cleanup.key.epoch;
  }
};

// One write to the store. A plain record replaces any stored one with the same key.
using Change =
    std::variant<Identity, Account, Group, KnownName, PeerRecord, OutboxEntry, Job, Attempt,
                 StoredSubmission, Content, CleanupTask, AddHistory, DropJob, DropAttempt,
                 DropOutboxEntry, DropContent, FinishCleanup, Retention, DropRetention, DropHistory,
                 JobName, PastUse, ConfigEdit, DropEdit, Reservation, DropReservation,
                 JobSetVersion, DropJobSetVersion, AccessToken, DropAccessToken, StateChanges,
                 DropStateChanges, JobGroup, DropJobGroup>;

// The records that the core keeps in memory. The store loads each kind in the order of its keys,
// and of StateChanges only the last.
using LiveRecord = std::variant<Identity, Account, Group, KnownName, PeerRecord, OutboxEntry, Job,
                                Attempt, Retention, PastUse, ConfigEdit, Reservation, JobGroup,
                                JobSetVersion, AccessToken, StateChanges>;

// Which of the jobs with a name are meant.
enum class NameScope : std::uint8_t {
  Listed,  // Those that `bjobs -a` shows.
  Latest,  // The latest job of each name, for as long as the history keeps it.
};

// Quick reads of single committed records.
class Archive {
 public:
  Archive() = default;
  Archive(const Archive&) = delete;
  Archive& operator=(const Archive&) = delete;
  virtual ~Archive() = default;

  [[nodiscard]] virtual std::optional<JobId> findToken(const Token& token) const = 0;
  [[nodiscard]] virtual std::optional<StoredSubmission> findSubmission(JobId id) const = 0;
  // The submission with the highest id below `id`.
  [[nodiscard]] virtual std::optional<StoredSubmission> findSubmissionBefore(JobId id) const = 0;
  [[nodiscard]] std::optional<JobDetails> findDetails(JobId id) const {
    std::optional<StoredSubmission> submission = findSubmission(id);
    return submission ? std::optional(std::move(submission->details)) : std::nullopt;
  }
  [[nodiscard]] virtual std::optional<JobView> findEnded(const JobRef& job) const = 0;
  // The array indexes that the history has for that job id, in ascending order.
  [[nodiscard]] virtual std::vector<std::uint32_t> endedIndexes(const JobRef& job) const = 0;
  // Returns at most `most` jobs that have had the name or, with `asPrefix`, a name that begins with
  // it.
  [[nodiscard]] virtual std::vector<JobId> findNamed(const JobName& name, bool asPrefix,
                                                     NameScope scope, std::size_t most) const = 0;
  [[nodiscard]] virtual std::optional<std::string> findContent(const ContentHash& hash) const = 0;
  [[nodiscard]] virtual bool hasContent(const ContentHash& hash) const = 0;
};

}  // namespace ferry
