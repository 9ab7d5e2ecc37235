#include <unistd.h>

#include <chrono>
#include <ctime>
#include <optional>
#include <set>
#include <string>

#include "gateway/commands/slurm/job_selection.h"
#include "gateway/commands/slurm/query_options.h"
#include "gateway/commands/slurm/slurm_commands.h"
#include "gateway/reports/display.h"
#include "gateway/reports/job_facts.h"
#include "gateway/reports/slurm/accounting_listing.h"
#include "gateway/syntax/slurm/field_formats.h"
#include "gateway/syntax/slurm/moments.h"
#include "gateway/syntax/words.h"

namespace ferry {
namespace {

// The time in which `sacct` looks for jobs, and the states that they must have had in it.
class AccountingWindow {
 public:
  AccountingWindow(const LongArguments& arguments, WallTime now) {
    const auto moment = [&](const std::string& text) {
      syntax::SlurmMoment parsed = syntax::parseSlurmMoment(text, localCalendar(now));
      return WallTime(Seconds(std::mktime(&parsed.calendar)) + parsed.offset);
    };
    if (arguments.has("state")) states_ = parseSlurmStates(listedWith(arguments, "state"));
    if (arguments.has("starttime")) {
      from_ = moment(arguments.value("starttime"));
      if (states_) until_ = from_;
    } else if (!arguments.has("jobs")) {
      from_ = moment(states_ ? "now" : "midnight");
    }
    if (arguments.has("endtime")) until_ = moment(arguments.value("endtime"));
    if (until_ < from_) throw syntax::Error("Start time requested is after end time");
  }

  [[nodiscard]] WallTime from() const { return from_; }

  [[nodiscard]] bool holds(const JobView& job) const {
    const WallTime end = job.result ? job.result->time : WallTime::max();
    if (!states_) return meets(job.spec.submitted, end);
    const RunStart* start = startOf(job);
    const SlurmState state = slurmStateOf(job);
    return (states_->contains(SlurmState::Pending) &&
            meets(job.spec.submitted, start == nullptr ? end : start->time)) ||
           (states_->contains(SlurmState::Running) && start != nullptr && meets(start->time, end) &&
            state != SlurmState::Suspended) ||
           (states_->contains(state) &&
            (job.result ? meets(end, end) : state == SlurmState::Suspended));
  }

 private:
  // The window's ends are whole seconds.
  [[nodiscard]] bool meets(WallTime first, WallTime last) const {
    return std::chrono::floor<Seconds>(first) <= until_ && last >= from_;
  }

  WallTime from_;
  WallTime until_ = WallTime::max();
  std::optional<std::set<SlurmState>> states_;
};

// As in Slurm, these options add up.
std::string sacctFields(const LongArguments& arguments) {
  std::string fields;
  if (arguments.has("brief")) fields += "jobid,state,exitcode,";
  if (arguments.has("long")) fields += kLongAccountingFields;
  for (const LongOption& option : arguments.options) {
    if (option.name == "format") fields += ',' + option.value;
  }
  if (!fields.empty()) return fields;
  const LongArguments preset = withVariables({}, {{"SACCT_FORMAT", "format"}});
  return preset.has("format") ? preset.value("format")
                              : "jobid,jobname,partition,account,alloccpus,state,exitcode";
}

AccountingLayout sacctLayout(const LongArguments& arguments) {
  AccountingLayout layout{.header = !arguments.has("noheader"),
                          .endsWithDelimiter = !arguments.has("parsable2")};
  if (arguments.has("parsable") || arguments.has("parsable2"))
    layout.delimiter = arguments.has("delimiter") ? arguments.value("delimiter") : "|";
  return layout;
}

int runSacct(const LongArguments& arguments) {
  refuseLongOptions(arguments,
                    "associations batch-script completion constraints env-vars file flags gid json "
                    "ncpus nnodes qos reason timelimit timelimit-min timelimit-max truncate wckeys "
                    "yaml");
  if (!arguments.operands.empty())
    throw syntax::Error("Unknown arguments: " + syntax::excerpt(arguments.operands.front()));
  if (arguments.has("helpformat")) {
    print(accountingFieldNames());
    return 0;
  }
  AccountingListing listing(syntax::parseAccountingFormat(sacctFields(arguments)),
                            sacctLayout(arguments));
  Session session;
  const SlurmContext context = slurmContextFor(session, arguments);
  const AccountingWindow window(arguments, context.now);
  const bool everybody = arguments.has("allusers") || ::geteuid() == 0;
  JobSelection selection(session, withVariables(arguments, {{"SLURM_CLUSTERS", "clusters"}}),
                         context, everybody ? DefaultUsers::Everybody : DefaultUsers::Caller);
  const bool withSteps = !arguments.has("allocations");
  selection.forEachRow(
      {.filter = JobFilter{.endedSince = window.from()},
       .reach = ListScope::History,
       .withDetails = listing.needs(FieldSource::Details),
       .withVerdicts = listing.needs(FieldSource::Verdicts)},
      !arguments.has("array"), [&](const JobView& job) { return window.holds(job); },
      [&](const SlurmJob& job) {
        const bool whole = selection.namesStep(job.view, "");
        if (whole) listing.addJob(job);
        if (withSteps && startOf(job.view) != nullptr &&
            (whole || selection.namesStep(job.view, "batch")))
          listing.addBatchStep(job);
      });
  print(listing.text());
  return 0;
}

}  // namespace

constexpr SlurmCommand kSacct{
    .name = "sacct",
    .summary = "Show jobs and what they used, in Slurm's terms",
    .help = R"(Usage: sacct [options]

With no options, your jobs since midnight. Lists have commas between their entries.
  -j, --jobs ids           12, 12_3 or 12.batch, however long ago
  -S, --starttime time, -E, --endtime time    such as 2027-01-31T12:00 or now-2days
  -s, --state states       jobs that had these states between the two times
  -u, --user names         whose jobs; -a or --allusers for everybody's
  -r, --partition names, -A, --account names, --name names, -N, --nodelist nodes
  -M, --clusters names     jobs that ran at these clusters or asked for them, or all
  -o, --format fields      such as JobID,JobName%30,State; -e or --helpformat lists them
  -b, --brief, -l, --long  few fields, or many
  -X, --allocations        no line for the batch step
  --array                  a line for each pending task of an array
  -P, --parsable2          | between the fields; -p or --parsable also ends each line with it
  --delimiter text         in place of |
  -n, --noheader           no header lines
  --units K|M|G|T|P, --noconvert    sizes in this unit, or as they are kept

Example: sacct -j 12 -o JobID,State,ExitCode,Elapsed,MaxRSS
)",
    .options =
        [] {
          return std::string(
              "account/A: accounts/A: allclusters/L allocations/X allusers/a array associations/x: "
              "batch-script/B brief/b clusters/M: cluster/M: completion/c constraints/C: "
              "delimiter: duplicates/D endtime/E: env-vars expand-patterns federation file/f: "
              "flags/F: format/o: fields/o: gid/g: group/g: help/h helpformat/e jobs/j: json:: "
              "local long/l name: ncpus/I: nnodes/i: noconvert nodelist/N: noheader/n parsable/p "
              "parsable2/P partition/r: qos/q: reason/R: starttime/S: state/s: timelimit: "
              "timelimit-max/K: timelimit-min/k: truncate/T units: usage use-local-uid user/u: "
              "uid/u: verbose/v version/V wckeys/W: whole-hetjob:: yaml::");
        },
    .run = runSacct};

}  // namespace ferry
