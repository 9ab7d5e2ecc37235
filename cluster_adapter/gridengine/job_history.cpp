#include "cluster_adapter/gridengine/job_history.h"

#include <fmt/core.h>

#include <algorithm>

#include "cluster_adapter/text.h"

namespace ferry::gridengine {
namespace {

bool isInError(const JobRow& row) { return mentions(row.state, {"E"}); }
bool isWaiting(const JobRow& row) { return mentions(row.state, {"q", "w", "E"}); }

// Ids are used again, so the tag and the user must match too.
bool holds(const JobRows& rows, const std::string& id, const KnownJob& job) {
  const auto row = rows.find(id);
  return row != rows.end() && row->second.tag == job.tag && row->second.user == job.account.name;
}

bool stillExists(const JobDetailsById& details, const std::string& id, const KnownJob& job) {
  const auto detail = details.find(id);
  return detail != details.end() && detail->second.tag == job.tag;
}

ListedJob described(const std::string& id, const JobRow& row) {
  ListedJob job{.tag = row.tag, .user = row.user, .backendId = id};
  if (isWaiting(row)) {
    job.state = BackendState::Pending;
    job.reason = "state " + row.state;
  } else {
    job.state = BackendState::Active;
    job.suspended = mentions(row.state, {"s", "S", "T"});
    // A deletion that does not reach the host at once is not sent again for a long time.
    job.inTransit = mentions(row.state, {"t"}) && !row.hostIsAway;
  }
  return job;
}

std::string errorText(const std::string& id, const std::string& message) {
  const bool isScripts = message.empty() || mentions(message, {"exit_status of job start"});
  return fmt::format("Grid Engine job {} failed: {}", id,
                     isScripts ? "its host could not run RUNNER or does not see SPOOL_DIR, or its "
                                 "runner was killed"
                               : message);
}

}  // namespace

std::vector<std::string> JobHistory::inDoubt(const Evidence& evidence) {
  std::vector<std::string> ids;
  for (const auto& [id, job] : evidence.known) {
    if (!holds(evidence.listed, id, job) || isInError(evidence.listed.at(id))) ids.push_back(id);
  }
  return ids;
}

std::vector<ListedJob> JobHistory::update(Evidence evidence) {
  std::erase_if(memories_, [&](const auto& entry) {
    const auto job = evidence.known.find(entry.first);
    return job == evidence.known.end() || job->second.tag != entry.second.tag;
  });
  failed_.clear();
  renamed_.clear();
  std::vector<ListedJob> jobs;
  for (const auto& [id, job] : evidence.known) {
    memories_[id].tag = job.tag;
    const auto row = evidence.listed.find(id);
    if (row != evidence.listed.end() && row->second.tag != job.tag &&
        stillExists(evidence.details, id, job)) {
      row->second.tag = job.tag;
      renamed_.insert(id);
    }
    if (holds(evidence.listed, id, job)) {
      followListed(id, job, evidence);
    } else if (std::optional<ListedJob> gone = unlisted(id, job, evidence)) {
      jobs.push_back(std::move(*gone));
    }
  }
  for (const auto& [id, row] : evidence.listed) {
    if (!row.tag.empty()) jobs.push_back(described(id, row));
  }
  return jobs;
}

void JobHistory::followListed(const std::string& id, const KnownJob& job,
                              const Evidence& evidence) {
  const JobRow& row = evidence.listed.at(id);
  Memory& memory = memories_.at(id);
  memory.started = !isWaiting(row);
  memory.error.clear();
  if (!isInError(row)) return;
  const auto detail = evidence.details.find(id);
  memory.error = errorText(id, detail == evidence.details.end() ? "" : detail->second.error);
  // Jobs are deleted by name, which would also end a copy that runs.
  const bool hasSoundCopy = std::ranges::any_of(evidence.listed, [&](const auto& other) {
    return holds(evidence.listed, other.first, job) && !isInError(other.second);
  });
  if (!hasSoundCopy) failed_.emplace(id, job);
}

std::optional<ListedJob> JobHistory::unlisted(const std::string& id, const KnownJob& job,
                                              const Evidence& evidence) const {
  ListedJob row{.tag = job.tag, .user = job.account.name, .backendId = id};
  if (stillExists(evidence.details, id, job)) return row;
  const Memory& memory = memories_.at(id);
  if (!memory.error.empty()) {
    row.state = BackendState::Absent;
    row.reason = memory.error;
    return row;
  }
  if (!holds(evidence.finished, id, job)) return std::nullopt;
  // A job that was given a host may have been dropped on its way there, and can then be sent again.
  row.state = memory.started ? BackendState::Absent : BackendState::Cancelled;
  row.cancelled = memory.started;
  row.reason = fmt::format("Grid Engine job {} was {}", id,
                           memory.started ? "killed, or lost with its host" : "deleted");
  return row;
}

}  // namespace ferry::gridengine
