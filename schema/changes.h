// The boundary between the core and the store: changes go in, and the core reads back the little
// that it does not keep in memory.
#pragma once

#include <optional>
#include <variant>

#include "schema/records.h"

namespace ferry {

// Adds an ended job to the history, listed as recent. It replaces an entry with the same JobRef.
// This cluster's own jobs come without details, which their StoredSubmission still holds.
struct AddHistory {
  JobView job;
};
// The job is unfinished again.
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
// Drops the clean-up task. With Unlist and Forget it also does the work, which lies in the store
// itself, unless the history's entry is by now that of another attempt.
struct FinishCleanup {
  CleanupTask cleanup;
  bool putOff = false;  // The work is left to a later clean-up task.
};

// A record stands for "write this in place of any with the same key".
using Change =
    std::variant<Identity, Account, Group, PeerRecord, OutboxEntry, Job, Attempt, StoredSubmission,
                 Content, CleanupTask, AddHistory, DropJob, DropAttempt, DropOutboxEntry,
                 DropContent, FinishCleanup, Retention, DropRetention, DropHistory, JobName,
                 PastUse, ConfigEdit, DropEdit, Reservation, DropReservation>;

// All that the core holds in memory, each kind in the order of its key.
using LiveRecord = std::variant<Identity, Account, Group, PeerRecord, OutboxEntry, Job, Attempt,
                                Retention, PastUse, ConfigEdit, Reservation>;

// Quick reads of single committed records.
class Archive {
 public:
  Archive() = default;
  Archive(const Archive&) = delete;
  Archive& operator=(const Archive&) = delete;
  virtual ~Archive() = default;

  [[nodiscard]] virtual std::optional<JobId> findToken(const Token& token) const = 0;
  [[nodiscard]] virtual std::optional<StoredSubmission> findSubmission(JobId id) const = 0;
  [[nodiscard]] std::optional<JobDetails> findDetails(JobId id) const {
    std::optional<StoredSubmission> submission = findSubmission(id);
    return submission ? std::optional(std::move(submission->details)) : std::nullopt;
  }
  [[nodiscard]] virtual std::optional<JobView> findEnded(const JobRef& job) const = 0;
  // The indexes under which the history has that id, ascending.
  [[nodiscard]] virtual std::vector<std::uint32_t> endedIndexes(const JobRef& job) const = 0;
  // At most `most` jobs that have had the name, or with `asPrefix` one that begins so: those that
  // `bjobs -a` shows or, if there are none, the latest of each name in the history.
  [[nodiscard]] virtual std::vector<JobId> findNamed(const JobName& name, bool asPrefix,
                                                     std::size_t most) const = 0;
  [[nodiscard]] virtual std::optional<std::string> findContent(const ContentHash& hash) const = 0;
  [[nodiscard]] virtual bool hasContent(const ContentHash& hash) const = 0;
};

}  // namespace ferry
