#include "gateway/reports/priority_reports.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "gateway/config/policy_rules.h"
#include "gateway/reports/display.h"
#include "gateway/reports/job_facts.h"
#include "gateway/reports/job_hosts.h"

namespace ferry {
namespace {

using Cells = std::vector<std::string>;
using Order = std::array<std::int64_t, 3>;  // Rows are sorted by this, ascending.

struct Row {
  Order order{};
  Cells cells;  // Empty if the job is left out of the listing.
};

class SortedListing final : public JobListing {
 public:
  SortedListing(Table table, std::function<Row(const JobView&)> describe)
      : JobListing({.verdicts = true}), table_(std::move(table)), describe_(std::move(describe)) {}

  void add(const JobView& job) override {
    if (Row row = describe_(job); !row.cells.empty()) rows_.push_back(std::move(row));
  }

  std::string finish() override {
    std::ranges::stable_sort(rows_, {}, &Row::order);
    std::string text = rows_.empty() ? "" : table_.header();
    for (const Row& row : rows_) text += table_.row(row.cells);
    return text;
  }

 private:
  Table table_;
  std::function<Row(const JobView&)> describe_;
  std::vector<Row> rows_;
};

std::optional<std::int64_t> scoreOf(const JobView& job, std::string_view name) {
  const auto found = std::ranges::find(job.scores, name, &Score::name);
  return found == job.scores.end() ? std::nullopt : std::optional(found->thousandths);
}

std::string apsCell(const JobView& job) {
  const std::string_view name = scoreOf(job, "SYSTEM") ? "SYSTEM" : "APS";
  return scoreText(name, scoreOf(job, name));
}

Order orderOf(const JobView& job) {
  std::int64_t tier = 0;
  for (const std::string_view name : {"SYSTEM", "APS", "FAIRSHARE"}) {
    if (const auto score = scoreOf(job, name)) return {tier, -*score};
    ++tier;
  }
  return {tier};
}

}  // namespace

std::unique_ptr<JobListing> apsListing(const ListingStyle& style) {
  const Table table = jobTable(style, {{"FROM_HOST", 11, Overflow::KeepHead},
                                       {"EXEC_HOST", 11, Overflow::KeepHead},
                                       {"JOB_NAME", 10, Overflow::KeepTail},
                                       {"SUBMIT_TIME", 12},
                                       numberColumn("APS", 9)});
  return std::make_unique<SortedListing>(table, [](const JobView& job) {
    return Row{orderOf(job), jobCells(job, {fromHost(job), orDash(execHosts(job)), jobName(job),
                                            shortTime(job.spec.submitted), apsCell(job)})};
  });
}

std::unique_ptr<JobListing> priorityListing(const ListingStyle& style) {
  std::vector<std::string_view> names{"FAIRSHARE"};
  names.insert(names.end(), kFactorNames.begin(), kFactorNames.end());
  names.emplace_back("ADMIN");
  Table table = jobTable(style, {{"JOB_NAME", 10, Overflow::KeepTail}, numberColumn("APS", 9)});
  // The factor USER would share its title with the job's owner.
  for (const std::string_view name : names)
    table.columns.push_back(numberColumn(name == "USER" ? "UPRIORITY" : std::string(name),
                                         name.size() > 5 || name == "USER" ? 9 : 7));
  return std::make_unique<SortedListing>(table, [names](const JobView& job) {
    Row row{orderOf(job), jobCells(job, {jobName(job), apsCell(job)})};
    for (const std::string_view name : names)
      row.cells.push_back(scoreText(name, scoreOf(job, name)));
    return row;
  });
}

std::unique_ptr<JobListing> planListing(const ListingStyle& style) {
  const Table table = jobTable(style, {{"JOB_NAME", 10, Overflow::KeepTail},
                                       numberColumn("SLOTS", 5),
                                       {"PLAN_CLUSTER", 12},
                                       {"PLAN_START_TIME"}});
  return std::make_unique<SortedListing>(table, [](const JobView& job) {
    const auto plan = std::ranges::find_if(
        job.verdicts, [](const Verdict& verdict) { return verdict.plannedStart != WallTime(); });
    if (plan == job.verdicts.end()) return Row();
    return Row{{plan->plannedStart.time_since_epoch().count()},
               jobCells(job, {jobName(job), std::to_string(job.spec.jobClass->tasks), plan->cluster,
                              timeAhead(plan->plannedStart)})};
  });
}

std::string shareTables(const QueueStatus& queue) {
  Table table{{{"USER/GROUP", 12}}};
  table.addNumberColumns(
      {"SHARES", "PRIORITY", "STARTED", "RESERVED", "CPU_TIME", "RUN_TIME", "FORWARDED"}, 9);
  std::string text;
  const std::string* parent = nullptr;
  for (const ShareRow& row : queue.shares) {
    if (parent == nullptr || *parent != row.parent)
      text += fmt::format("\nSHARE_INFO_FOR: {}\n{}", printable(queue.name + row.parent),
                          table.header());
    parent = &row.parent;
    text += table.row({row.name, std::to_string(row.shares), scoreText("FAIRSHARE", row.priority),
                       std::to_string(row.slots), "0",
                       fmt::format("{:.1f}", std::chrono::duration<double>(row.cpuTime).count()),
                       std::to_string(std::chrono::round<Seconds>(row.runTime).count()),
                       std::to_string(row.forwardedSlots)});
  }
  return text;
}

}  // namespace ferry
