#include "gateway/reports/overview_report.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "gateway/policy/limits/limits.h"
#include "gateway/reports/display.h"
#include "gateway/reports/job_use.h"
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

std::string jobsByQueue(const Overview& overview) {
  std::map<std::string, Tally> queues;
  for (const JobCount& count : overview.jobs) queues[count.queue] += count.jobs;
  if (const Tally& received = overview.federation.received; received.total() > 0)
    queues["(from peers)"] = received;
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
    const std::uint64_t jobs = wait.jobs + wait.received;
    if (jobs > 0) rows.push_back({std::to_string(jobs), wait.words});
  }
  return tableOrNothing({numberColumn("JOBS", 0), {"WAIT FOR THIS REASON"}}, rows);
}

// Those that hold jobs back come first.
std::string fullestLimits(const Overview& overview) {
  constexpr std::size_t kShown = 5;
  std::vector<LimitRow> limits = overview.pressingLimits;
  std::ranges::copy_if(overview.limits, std::back_inserter(limits), [&](const LimitRow& row) {
    return row.used > 0 &&
           std::ranges::none_of(overview.pressingLimits, [&](const LimitRow& shown) {
             return shown.name == row.name && shown.keyword == row.keyword;
           });
  });
  limits.resize(std::min(limits.size(), kShown));
  Rows rows;
  for (const LimitRow& row : limits) {
    const std::string holder = holderOf(row);
    rows.push_back({row.name, row.keyword, orDash(holder.empty() ? row.users.names : holder),
                    std::to_string(row.waitingJobs),
                    fmt::format("{} {}/{} {}", progressBar(row.fullness()), row.used, row.max,
                                unitOf(row.resource))});
  }
  return tableOrNothing({{"LIMIT"}, {"KEYWORD"}, {"FOR"}, numberColumn("WAITING", 0), {"USE"}},
                        rows);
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
         arrivingFiles(overview) + fullestLimits(overview) + jobsByQueue(overview) +
         useTable(overview.largestJobs, now);
}

std::string holderOf(const LimitRow& row) {
  std::vector<std::string> members{row.users.member, row.queues.member, row.projects.member,
                                   row.clusters.member};
  std::erase(members, "");
  return syntax::join(members, ", ");
}

}  // namespace ferry
