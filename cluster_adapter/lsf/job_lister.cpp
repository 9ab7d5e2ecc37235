#include "cluster_adapter/lsf/job_lister.h"

#include <utility>

#include "cluster_adapter/lsf/job_table.h"
#include "cluster_adapter/text.h"
#include "platform/host.h"

namespace ferry::lsf {
namespace {

// Each crash may leave a core file, and yet its cause may pass.
constexpr std::chrono::hours kRestAfterCrash{1};

}  // namespace

void JobLister::list(KnownJobs known, const Dialect& dialect, Listed done) {
  known_ = std::move(known);
  done_ = std::move(done);
  std::erase_if(renamed_, [&](const auto& entry) { return !known_.contains(entry.first.first); });
  if (steadyNow() < skipJsonUntil_) return readTable();
  commands_.run({"bjobs", "-u", "all", "-a", "-o", jobFields(dialect), "-json"},
                [this](const CommandOutcome& listed) {
                  if (auto rows = rowsOf(listed, known_)) {
                    rows_ = std::move(*rows);
                    return restoreTags(0);
                  }
                  if (saysNoJobs(listed)) return finish("");
                  if (listed.crashed) skipJsonUntil_ = steadyNow() + kRestAfterCrash;
                  if (listed.crashed || listed.exitCode) return readTable();
                  finish(commands_.problemOf(listed));
                });
}

// Every LSF has this form, and in it tells an empty list from a daemon that does not answer.
void JobLister::readTable() {
  commands_.run({"bjobs", "-u", "all", "-a", "-w"}, [this](const CommandOutcome& listed) {
    auto rows = tableRowsOf(listed, known_);
    if (!rows) return finish(commands_.problemOf(listed));
    rows_ = std::move(*rows);
    usersToList_ = removeDoubtfulRows(rows_, known_);
    readTablesOfUsers();
  });
}

void JobLister::readTablesOfUsers() {
  if (usersToList_.empty()) return restoreTags(0);
  const std::string user = usersToList_.extract(usersToList_.begin()).value();
  commands_.run({"bjobs", "-u", user, "-a", "-w"}, [this, user](const CommandOutcome& listed) {
    auto rows = tableRowsOf(listed, known_);
    // An imitated row may name any user.
    const bool unknown = listed.exitCode && mentions(listed.err, {"Unknown user"});
    if (!rows && !unknown) return finish(commands_.problemOf(listed));
    for (JobRow& row : std::move(rows).value_or(std::vector<JobRow>())) {
      if (row.user == user) rows_.push_back(std::move(row));
    }
    readTablesOfUsers();
  });
}

// An esub or `bmod -J` may have changed a name, and an id alone proves nothing. So each such job is
// looked up once, as its user, who may always see its command.
void JobLister::restoreTags(std::size_t from) {
  for (std::size_t at = from; at < rows_.size(); ++at) {
    JobRow& row = rows_[at];
    const auto known = known_.find(row.id);
    if (known == known_.end() || known->second.tag == row.name) continue;
    const auto& [tag, account] = known->second;
    if (row.user != account.name && row.user != std::to_string(account.uid.value)) continue;
    const std::pair key(row.id, tag);
    if (const auto verdict = renamed_.find(key); verdict != renamed_.end()) {
      if (verdict->second) row.name = tag;
      continue;
    }
    const auto judge = [this, key, at](const CommandOutcome& shown) {
      const std::optional<bool> ours = runsAttempt(shown, key.first, key.second);
      if (!ours) return finish(commands_.problemOf(shown));
      renamed_[key] = *ours;
      restoreTags(at);
    };
    return commands_.runAs(account, {"bjobs", "-l", row.id}, judge);
  }
  finish("");
}

void JobLister::finish(std::string problem) {
  std::vector<JobRow> rows = std::exchange(rows_, {});
  if (!problem.empty()) rows.clear();
  usersToList_.clear();
  std::exchange(done_, nullptr)(std::move(problem), std::move(rows));
}

}  // namespace ferry::lsf
