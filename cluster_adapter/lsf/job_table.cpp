#include "cluster_adapter/lsf/job_table.h"

#include <algorithm>
#include <array>
#include <map>

#include "cluster_adapter/text.h"

namespace ferry::lsf {
namespace {

// Whether the name has the form of attemptName(): a cluster, an epoch and three numbers.
bool looksLikeTag(std::string_view name) {
  constexpr std::size_t kParts = 5;
  constexpr std::size_t kEpochDigits = 16;
  const std::vector<std::string_view> parts = partsOf(name, ".");
  if (parts.size() < kParts) return false;
  const auto epoch = parts.end() - (kParts - 1);
  return epoch->size() == kEpochDigits &&
         epoch->find_first_not_of("0123456789abcdef") == std::string_view::npos &&
         std::all_of(epoch + 1, parts.end(), isDecimal);
}

// A line that is no row is the rest of a job's name.
std::optional<JobRow> rowInLine(std::string_view line) {
  enum Column { Id, User, State, Queue, FromHost, ExecHost, Name };
  const std::vector<std::string_view> words = partsOf(line, " \t");
  if (words.size() <= ExecHost || !isJobId(words[Id])) return std::nullopt;
  const bool blankHost = looksLikeTag(words[ExecHost]);
  const std::size_t name = blankHost ? ExecHost : Name;
  return JobRow{.id = std::string(words[Id]),
                .state = std::string(words[State]),
                .user = std::string(words[User]),
                .name = std::string(name < words.size() ? words[name] : ""),
                .dispatched = !blankHost && words[ExecHost] != "-"};
}

}  // namespace

std::optional<std::vector<JobRow>> tableRowsOf(const CommandOutcome& outcome,
                                               const KnownJobs& known) {
  if (saysNoJobs(outcome)) return std::vector<JobRow>();
  if (!outcome.succeeded() || !outcome.out.ends_with('\n')) return std::nullopt;
  constexpr auto kHeading = std::to_array<std::string_view>(
      {"JOBID", "USER", "STAT", "QUEUE", "FROM_HOST", "EXEC_HOST", "JOB_NAME", "SUBMIT_TIME"});
  std::vector<JobRow> rows;
  bool headed = false;
  bool hasRows = false;
  for (const std::string_view line : linesOf(outcome.out)) {
    std::optional<JobRow> row = headed ? rowInLine(line) : std::nullopt;
    headed = headed || std::ranges::equal(partsOf(line, " \t"), kHeading);
    if (!row) continue;
    hasRows = true;
    if (looksLikeTag(row->name) || known.contains(row->id)) rows.push_back(std::move(*row));
  }
  if (!hasRows) return std::nullopt;
  return rows;
}

// A real row is always there too, so the only row with an id that LSF gave to Ferry is real. A row
// of another id matters only while its job is live, as when the reply of `bsub` was lost.
std::set<std::string> removeDoubtfulRows(std::vector<JobRow>& rows, const KnownJobs& known) {
  std::map<std::string_view, std::size_t> rowsOfId;
  for (const JobRow& row : rows) ++rowsOfId[row.id];
  std::set<std::string> users;
  for (const JobRow& row : rows) {
    if (known.contains(row.id) ? rowsOfId.at(row.id) > 1 : !isOneOf(row.state, {"DONE", "EXIT"}))
      users.insert(row.user);
  }
  std::erase_if(
      rows, [&](const JobRow& row) { return users.contains(row.user) || !known.contains(row.id); });
  return users;
}

}  // namespace ferry::lsf
