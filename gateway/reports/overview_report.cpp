#include "gateway/reports/overview_report.h"

#include <fmt/core.h>

#include <map>

#include "gateway/reports/display.h"
#include "gateway/reports/progress.h"
#include "gateway/reports/site_reports.h"
#include "gateway/syntax/words.h"
#include "schema/logic/lsf_words.h"

namespace ferry {
namespace {

using Rows = std::vector<std::vector<std::string>>;

std::string tableOrNothing(std::vector<Column> columns, const Rows& rows) {
  if (rows.empty()) return "";
  return '\n' + Table{.columns = std::move(columns), .delimiter = "  "}.fitted(rows);
}

std::string jobsByQueue(std::span<const JobCount> counts) {
  std::map<std::string, Tally> queues;
  for (const JobCount& count : counts) {
    Tally& sum = queues[count.queue];
    sum = {sum.pending + count.jobs.pending, sum.held + count.jobs.held,
           sum.running + count.jobs.running, sum.suspended + count.jobs.suspended};
  }
  Rows rows;
  for (const auto& [queue, jobs] : queues) {
    rows.push_back({queue, std::to_string(jobs.pending), std::to_string(jobs.held),
                    std::to_string(jobs.running), std::to_string(jobs.suspended)});
  }
  Table table{.columns = {{"QUEUE"}}};
  table.addNumberColumns({"PENDING", "HELD", "RUNNING", "SUSPENDED"});
  return tableOrNothing(table.columns, rows);
}

std::string waitsByReason(std::span<const WaitCount> waits) {
  Rows rows;
  for (const WaitCount& wait : waits) {
    if (wait.jobs > 0) rows.push_back({std::to_string(wait.jobs), wait.words});
  }
  return tableOrNothing({numberColumn("JOBS", 0), {"WAIT FOR THIS REASON"}}, rows);
}

std::string fullestLimits(std::span<const LimitRow> limits) {
  constexpr std::size_t kShown = 5;
  Rows rows;
  for (const LimitRow& row : limits.first(std::min(limits.size(), kShown))) {
    if (row.used == 0) continue;
    rows.push_back({row.name, row.keyword, orDash(holderOf(row)),
                    fmt::format("{} {}/{}", progressBar(row.fullness()), row.used, row.max)});
  }
  return tableOrNothing({{"LIMIT"}, {"KEYWORD"}, {"FOR"}, {"USE"}}, rows);
}

std::string arrivingFiles(const Overview& overview) {
  Rows rows;
  for (TransferStatus transfer : overview.transfers) {
    if (transfer.job.origin == overview.federation.clusters.front().name)
      transfer.job.origin.clear();
    const bool output = transfer.part == Part::Output || transfer.part == Part::Error;
    rows.push_back({toString(transfer.job), output ? "output" : "file", orDash(transfer.peer),
                    progressText({transfer.bytes, transfer.totalBytes})});
  }
  return tableOrNothing({{"JOB"}, {"FETCHES"}, {"FROM"}, {"PROGRESS"}}, rows);
}

}  // namespace

std::string overviewReport(const Overview& overview, WallTime now) {
  return fmt::format("Cluster {} at {}\n\n", printable(overview.federation.clusters.front().name),
                     longTime(now)) +
         statusReport(overview.federation, now) + waitsByReason(overview.waits) +
         arrivingFiles(overview) + fullestLimits(overview.limits) + jobsByQueue(overview.jobs);
}

std::string holderOf(const LimitRow& row) {
  std::vector<std::string> members{row.users.member, row.queues.member, row.projects.member,
                                   row.clusters.member};
  std::erase(members, "");
  return syntax::join(members, ", ");
}

}  // namespace ferry
