#include "gateway/reports/job_listing.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <functional>

#include "gateway/reports/job_description.h"
#include "gateway/reports/job_facts.h"
#include "gateway/reports/job_fields.h"
#include "gateway/reports/job_hosts.h"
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

// The fields of one -o.
struct ChosenFields {
  struct Chosen {
    const JobField* field;
    char unit;
  };
  std::vector<Chosen> fields;
  Table table;
  Needs needs;
  ListingStyle style;

  [[nodiscard]] Cells values(const JobView& job) const {
    Cells cells;
    cells.reserve(fields.size());
    for (const Chosen& chosen : fields) {
      cells.push_back(
          chosen.field->value({job, style.now, chosen.unit, style.hms, style.requirementStyle}));
    }
    return cells;
  }
};

ChosenFields chooseFields(const syntax::OutputFormat& format, const ListingStyle& style) {
  ChosenFields chosen{.table = {.wide = style.wide, .delimiter = format.delimiter}, .style = style};
  for (const syntax::FieldChoice& choice : format.fields) {
    const JobField& field = findJobField(choice.name);
    chosen.fields.push_back({&field, choice.unit});
    chosen.needs.details |= field.needs == FieldNeeds::Details;
    chosen.needs.verdicts |= field.needs == FieldNeeds::Verdicts;
    const std::size_t width = choice.width == 0 ? field.width : choice.width;
    chosen.table.columns.push_back(
        choice.padded ? Column{field.title(), width, field.overflow, choice.alignRight}
                      : Column{field.title()});
  }
  return chosen;
}

// JSON does not need this, but LSF prints it so and scripts match the text.
std::string withSlashesEscaped(std::string_view json) {
  std::string text;
  for (const char c : json) text.append(c == '/' ? 1 : 0, '\\') += c;
  return text;
}

class JsonListing final : public JobListing {
 public:
  explicit JsonListing(ChosenFields chosen)
      : JobListing(chosen.needs), chosen_(std::move(chosen)) {}

  void add(const JobView& job) override { addRecord(chosen_.table.columns, chosen_.values(job)); }

  bool addMissing(const JobRef& job) override {
    addRecord({{"JOBID"}, {"ERROR"}}, {toString(job), notFoundText(toString(job))});
    return true;
  }

  std::string finish() override {
    return fmt::format("{{\n  \"COMMAND\":\"bjobs\",\n  \"JOBS\":{},\n  \"RECORDS\":[{}\n  ]\n}}\n",
                       count_, records_);
  }

 private:
  void addRecord(const std::vector<Column>& keys, const Cells& values) {
    records_ += count_++ == 0 ? "\n    {" : ",\n    {";
    for (std::size_t i = 0; i < keys.size(); ++i) {
      records_ += fmt::format("{}\n      \"{}\":{}", i == 0 ? "" : ",", keys[i].title,
                              withSlashesEscaped(jsonString(values[i])));
    }
    records_ += "\n    }";
  }

  ChosenFields chosen_;
  std::string records_;
  std::size_t count_ = 0;
};

std::string reasonLines(const JobView& job) {
  if (const std::string reason = suspendedReason(job); !reason.empty()) return ' ' + reason + ";\n";
  std::string lines;
  for (const std::string& reason : pendingReasons(job)) {
    lines += fmt::format(" {};\n", printable(reason));
  }
  return lines;
}

std::unique_ptr<JobListing> tableListing(const Table& table, const ListingStyle& style,
                                         TextListing::Describe rows) {
  return std::make_unique<TextListing>(Needs{.verdicts = style.reasons},
                                       style.header ? table.header() : "",
                                       [style, rows = std::move(rows)](const JobView& job) {
                                         return rows(job) + (style.reasons ? reasonLines(job) : "");
                                       });
}

std::unique_ptr<JobListing> descriptionListing(Needs needs, TextListing::Describe describe) {
  constexpr std::size_t kRuleWidth = 78;
  return std::make_unique<TextListing>(needs, "", std::move(describe),
                                       std::string(kRuleWidth, '-') + '\n');
}

// The columns that both of bjobs' own tables begin with.
}  // namespace

Table jobTable(const ListingStyle& style, std::initializer_list<Column> rest) {
  Table table{{{"JOBID", 7},
               {"USER", 7, Overflow::KeepHead},
               {"STAT", 5},
               {"QUEUE", 10, Overflow::KeepHead}},
              style.wide};
  table.columns.insert(table.columns.end(), rest);
  return table;
}

Cells jobCells(const JobView& job, std::initializer_list<std::string> rest) {
  Cells cells{shownId(job), job.spec.jobClass->user, std::string(stateName(job.state)),
              job.spec.jobClass->queue};
  cells.insert(cells.end(), rest);
  return cells;
}

std::string notFoundText(std::string_view job) { return fmt::format("Job <{}> is not found", job); }

std::unique_ptr<JobListing> standardListing(const ListingStyle& style) {
  const Table table = jobTable(style, {{"FROM_HOST", 11, Overflow::KeepHead},
                                       {"EXEC_HOST", 11, Overflow::KeepHead},
                                       {"JOB_NAME", 10, Overflow::KeepTail},
                                       {"SUBMIT_TIME"}});
  return tableListing(table, style, [table](const JobView& job) {
    Cells hosts = table.wide ? Cells{orDash(execHosts(job))} : execHostWords(job);
    if (hosts.empty()) hosts.emplace_back();
    std::string rows = table.row(
        jobCells(job, {fromHost(job), hosts.front(), jobName(job), shortTime(job.spec.submitted)}));
    for (const std::string& host : std::span(hosts).subspan(1)) {
      rows += table.row({"", "", "", "", "", host});
    }
    return rows;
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
  Table table{{{"JOBID", 8},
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
  const Table table{{{"JOBID", 7},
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
    return describeJob(job, !style.wide, style.requirementStyle);
  });
}

std::unique_ptr<JobListing> longHistoryListing(const ListingStyle& style) {
  return descriptionListing({.details = true}, [style](const JobView& job) {
    return describeHistory(job, !style.wide, style.now, style.requirementStyle);
  });
}

std::unique_ptr<JobListing> customListing(const syntax::OutputFormat& format,
                                          const ListingStyle& style) {
  const ChosenFields chosen = chooseFields(format, style);
  return std::make_unique<TextListing>(chosen.needs, style.header ? chosen.table.header() : "",
                                       [chosen](const JobView& job) {
                                         Cells cells = chosen.values(job);
                                         for (std::string& cell : cells)
                                           cell = orDash(std::move(cell));
                                         return chosen.table.row(cells);
                                       });
}

std::unique_ptr<JobListing> jsonListing(const syntax::OutputFormat& format,
                                        const ListingStyle& style) {
  return std::make_unique<JsonListing>(chooseFields(format, style));
}

}  // namespace ferry
