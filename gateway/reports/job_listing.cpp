#include "gateway/reports/job_listing.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <functional>

#include "gateway/reports/job_description.h"
#include "gateway/reports/job_facts.h"
#include "gateway/reports/job_fields.h"
#include "gateway/reports/job_hosts.h"
#include "gateway/reports/job_use.h"
#include "gateway/syntax/words.h"
#include "schema/logic/lsf_words.h"

namespace ferry {
namespace {

using Cells = std::vector<std::string>;
using Needs = JobListing::Needs;

// A heading, and then a piece of text for each job.
class TextListing final : public JobListing {
 public:
  using Describe = std::function<std::string(const JobView&)>;

  TextListing(Needs needs, std::string heading, Describe describe, std::string separator = "")
      : JobListing(needs),
        heading_(std::move(heading)),
        separator_(std::move(separator)),
        describe_(std::move(describe)) {}

  void add(const JobView& job) override {
    text_ += text_.empty() ? heading_ : separator_;
    text_ += describe_(job);
  }

  std::string finish() override { return std::move(text_); }

 private:
  std::string heading_;
  std::string separator_;
  Describe describe_;
  std::string text_;
};

class CustomListing final : public JobListing {
 public:
  CustomListing(FieldListing<ShownJob> fields, const ListingStyle& style)
      : JobListing({fields.needs(FieldNeeds::Details), fields.needs(FieldNeeds::Verdicts)}),
        fields_(std::move(fields)),
        style_(style) {}

  void add(const JobView& job) override { fields_.add({job, style_}); }

  bool addMissing(const JobRef& job) override {
    return fields_.writer().addIrregular({{"JOBID"}, {"ERROR"}},
                                         {toString(job), notFoundText(toString(job))});
  }

  std::string finish() override { return fields_.writer().finish(); }

 private:
  FieldListing<ShownJob> fields_;
  ListingStyle style_;
};

std::string reasonLines(const JobView& job, const ListingStyle& style) {
  if (const std::string reason = suspendedReason(job); !reason.empty()) return ' ' + reason + ";\n";
  std::string lines;
  for (const std::string& reason : shownReasons(job, style)) {
    lines += fmt::format(" {};\n", printable(reason));
  }
  return lines;
}

std::unique_ptr<JobListing> tableListing(const Table& table, const ListingStyle& style,
                                         TextListing::Describe rows) {
  return std::make_unique<TextListing>(Needs{.verdicts = style.reasons}, table.header(),
                                       [style, rows = std::move(rows)](const JobView& job) {
                                         return rows(job) +
                                                (style.reasons ? reasonLines(job, style) : "");
                                       });
}

std::unique_ptr<JobListing> descriptionListing(Needs needs, TextListing::Describe describe) {
  constexpr std::size_t kRuleWidth = 78;
  return std::make_unique<TextListing>(needs, "", std::move(describe),
                                       std::string(kRuleWidth, '-') + '\n');
}

Table standardTable(const ListingStyle& style) {
  return jobTable(style, {{"FROM_HOST", 11, Overflow::KeepHead},
                          {"EXEC_HOST", 11, Overflow::KeepHead},
                          {"JOB_NAME", 10, Overflow::KeepTail},
                          {"SUBMIT_TIME", 12}});
}

// The columns that -W adds, as LSF lays them out. Its header is not aligned with them.
std::string usageCells(const JobView& job, std::uint64_t unitBytes) {
  using Hundredths = std::chrono::duration<std::int64_t, std::centi>;
  const std::chrono::hh_mm_ss cpu(
      std::chrono::round<Hundredths>(cpuTimeOf(job).value_or(Millis())));
  const std::uint64_t bytes = job.use ? job.use->latest.memoryBytes : peakMemoryOf(job);
  const RunStart* start = startOf(job);
  return fmt::format("{:<10} {:03}:{:02}:{:02}.{:02} {:<6} {:<6} {} {} {}",
                     orDash(job.spec.jobClass->project), cpu.hours().count(), cpu.minutes().count(),
                     cpu.seconds().count(), cpu.subseconds().count(),
                     bytes / unitBytes + (bytes % unitBytes == 0 ? 0 : 1), "-",
                     start == nullptr || job.result ? "-" : std::to_string(start->pid),
                     start == nullptr ? "-" : numericTime(start->time),
                     job.result ? numericTime(job.result->time) : "-");
}

}  // namespace

Table jobTable(const ListingStyle& style, std::initializer_list<Column> rest) {
  Table table = TableStyle{style.wide, style.header}.table({{"JOBID", style.display.jobIdWidth},
                                                            {"USER", 7, Overflow::KeepHead},
                                                            {"STAT", 5},
                                                            {"QUEUE", 10, Overflow::KeepHead}});
  table.columns.insert(table.columns.end(), rest);
  return table;
}

Cells jobCells(const JobView& job, std::initializer_list<std::string> rest) {
  Cells cells{shownId(job), job.spec.jobClass->user, std::string(stateName(job.state)),
              job.spec.jobClass->queue};
  cells.insert(cells.end(), rest);
  return cells;
}

std::vector<std::string> shownReasons(const JobView& job, const ListingStyle& style) {
  std::vector<std::string> reasons = pendingReasons(job);
  if (style.firstReasonOnly && !reasons.empty()) reasons.resize(1);
  return reasons;
}

std::string notFoundText(std::string_view job) { return fmt::format("Job <{}> is not found", job); }

std::unique_ptr<JobListing> standardListing(const ListingStyle& style,
                                            std::span<const std::string_view> moreFields) {
  Table table = standardTable(style);
  std::vector<const Field<ShownJob>*> more;
  for (const std::string_view name : moreFields) {
    more.push_back(&jobFields().fields[findField(jobFields().names(), name)]);
    table.columns.push_back({more.back()->title(), more.back()->width});
  }
  return tableListing(table, style, [table, style, more](const JobView& job) {
    const HostForm form = style.display.hostForm;
    Cells hosts = table.wide ? Cells{orDash(execHosts(job, form))} : execHostWords(job, form);
    if (hosts.empty()) hosts.emplace_back();
    Cells cells =
        jobCells(job, {fromHost(job), hosts.front(), jobName(job), shortTime(job.spec.submitted)});
    for (const Field<ShownJob>* field : more) cells.push_back(orDash(field->textOf({job, style})));
    std::string rows = table.row(cells);
    for (const std::string& host : std::span(hosts).subspan(1)) {
      rows += table.row({"", "", "", "", "", host});
    }
    return rows;
  });
}

std::unique_ptr<JobListing> usageListing(const ListingStyle& style) {
  Table table = standardTable(style);
  table.wide = true;
  table.columns.push_back({"PROJ_NAME CPU_USED MEM SWAP PIDS START_TIME FINISH_TIME"});
  return tableListing(table, style, [table, display = style.display](const JobView& job) {
    return table.row(jobCells(job, {fromHost(job), orDash(execHosts(job, display.hostForm)),
                                    jobName(job), numericTime(job.spec.submitted),
                                    usageCells(job, display.requirementStyle.unitBytes)}));
  });
}

std::unique_ptr<JobListing> forwardListing(const ListingStyle& style) {
  const Table table = jobTable(style, {{"EXEC_HOST", 11, Overflow::KeepHead},
                                       {"JOB_NAME", 10, Overflow::KeepTail},
                                       {"CLUSTER", 10},
                                       {"FORWARD_TIME"}});
  return tableListing(table, style, [table](const JobView& job) {
    const RunStart* start = startOf(job);
    return table.row(jobCells(
        job, {start == nullptr ? "-" : start->host, jobName(job), orDash(forwardCluster(job)),
              job.placement ? shortTime(job.placement->time) : "-"}));
  });
}

std::unique_ptr<JobListing> arrayListing(const ListingStyle& style) {
  static constexpr std::array kStates{
      JobState::Pending,         JobState::Done,      JobState::Running, JobState::Exited,
      JobState::SystemSuspended, JobState::Suspended, JobState::Held};
  Table table{{{"JOBID", style.display.jobIdWidth + 1},
               {"ARRAY_SPEC", 10, Overflow::KeepHead},
               {" OWNER", 8, Overflow::KeepHead},
               numberColumn("NJOBS", 5)},
              style.wide};
  for (const JobState state : kStates) {
    const std::string title(stateName(state));
    table.columns.push_back(numberColumn(title, std::max<std::size_t>(title.size(), 4)));
  }
  return std::make_unique<TextListing>(
      Needs(), style.header ? table.header() : "", [table](const JobView& job) {
        const ArrayStatus array = job.array.value_or(ArrayStatus());
        Cells cells{shownId(job), jobName(job), job.spec.jobClass->user,
                    std::to_string(array.size())};
        for (const JobState state : kStates)
          cells.push_back(std::to_string(elementsIn(array, state)));
        return table.row(cells);
      });
}

std::unique_ptr<JobListing> historyListing(const ListingStyle& style) {
  const Table table{{{"JOBID", style.display.jobIdWidth},
                     {"USER", 7, Overflow::KeepHead},
                     {"JOB_NAME", 9, Overflow::KeepTail},
                     {"PEND", 7},
                     {"PSUSP", 7},
                     {"RUN", 7},
                     {"USUSP", 7},
                     {"SSUSP", 7},
                     {"UNKWN", 7},
                     {"TOTAL"}},
                    style.wide};
  return std::make_unique<TextListing>(
      Needs(), "Summary of time in seconds spent in various states:\n" + table.header(),
      [table, now = style.now](const JobView& job) {
        Cells cells = stateTimeCells(job, now);
        cells.insert(cells.begin(), {toString(job.ref), job.spec.jobClass->user, jobName(job)});
        return table.row(cells);
      });
}

std::unique_ptr<JobListing> longListing(const ListingStyle& style) {
  return descriptionListing({.details = true, .verdicts = true}, [style](const JobView& job) {
    return describeJob(job, !style.wide, style.display);
  });
}

std::unique_ptr<JobListing> longHistoryListing(const ListingStyle& style) {
  return descriptionListing({.details = true}, [style](const JobView& job) {
    return describeHistory(job, !style.wide, style.now, style.display);
  });
}

std::unique_ptr<JobListing> customListing(CustomOutput output, const ListingStyle& style) {
  for (syntax::FieldChoice& choice : output.format.fields) {
    const std::string name = syntax::upperCase(choice.name);
    if (choice.width == 0 && (name == "JOBID" || name == "ID"))
      choice.width = style.display.jobIdWidth;
  }
  return std::make_unique<CustomListing>(FieldListing<ShownJob>(jobFields(), output), style);
}

}  // namespace ferry
