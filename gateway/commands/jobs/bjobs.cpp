// bjobs and bhist.
#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <set>
#include <string_view>
#include <utility>
#include <vector>

#include "gateway/commands/jobs/job_filter.h"
#include "gateway/commands/jobs/job_matches.h"
#include "gateway/commands/listing_options.h"
#include "gateway/commands/lsf_commands.h"
#include "gateway/commands/session.h"
#include "gateway/reports/job_listing.h"
#include "gateway/reports/job_summaries.h"
#include "gateway/reports/priority_reports.h"
#include "gateway/syntax/words.h"
#include "platform/host.h"
#include "schema/logic/lsf_words.h"

namespace ferry {
namespace {

using syntax::Arguments;

bool wantsPending(const Arguments& arguments) {
  return std::ranges::any_of(arguments.options, [](const syntax::Option& option) {
    return option.name.starts_with('p');  // Such as -p1, -pe, -psum and -plan.
  });
}

std::vector<JobState> chosenStates(const Arguments& arguments) {
  if (arguments.has("a")) return {};
  std::set<JobState> states;
  if (wantsPending(arguments)) states.insert({JobState::Pending, JobState::Held});
  if (arguments.has("r")) states.insert({JobState::Running, JobState::Unknown});
  if (arguments.has("s")) {
    states.insert({JobState::Held, JobState::Suspended, JobState::SystemSuspended});
  }
  if (arguments.has("d")) states.insert({JobState::Done, JobState::Exited});
  if (arguments.has("e")) states.insert(JobState::Exited);
  return {states.begin(), states.end()};
}

// `ended` is how far back the command looks when ended jobs are wanted.
ListJobs requestFrom(const Arguments& arguments, const Session& session, ListScope ended) {
  std::vector<std::string> ids = arguments.operands;
  std::erase(ids, "0");
  ListJobs request{.jobs = session.resolve(ids), .filter = filterFrom(arguments)};
  request.filter.states = chosenStates(arguments);
  request.filter.forwardedOnly = arguments.has("fwd");
  if (!ids.empty() || arguments.has("a") || arguments.has("d") || arguments.has("e") ||
      arguments.has("C")) {
    request.reach = ended;
  }
  if (arguments.has("A")) {
    request.wholeArrays = true;
    takeIndexes(request.filter.name);
    for (JobRef& job : request.jobs) job.index = 0;
    request.jobs.erase(std::ranges::unique(request.jobs).begin(), request.jobs.end());
  }
  return request;
}

struct Listed {
  std::size_t jobs = 0;
  bool anyMissing = false;
  bool complained = false;  // A missing job was reported on standard error.
  bool printed = false;
};

Listed list(Session& session, const Arguments& arguments, ListScope ended, JobListing& listing) {
  ListJobs request = requestFrom(arguments, session, ended);
  Listed listed;
  std::set<JobRef> missing(request.jobs.begin(), request.jobs.end());
  ListingFilter filter(arguments, session.config.cluster, session.client);
  listing.prepare(request);
  filter.prepare(request);
  std::set<JobRef> notArrays;
  forEachMatch(session.client, request, [&](const JobView& job) {
    if (request.wholeArrays && !job.array) {
      if (missing.contains(job.ref)) notArrays.insert(job.ref);
      return;
    }
    if (!filter.passes(job)) return;
    listing.add(job);
    missing.erase(job.ref);
    missing.erase({job.ref.origin, job.ref.id});
    ++listed.jobs;
  });
  filter.checkNames(session.client, listed.jobs > 0);
  std::vector<JobRef> unlisted;
  for (const JobRef& job : missing) {
    if (!listing.addMissing(job)) unlisted.push_back(job);
  }
  const std::string text = listing.finish();
  print(text);
  for (const JobRef& job : unlisted) {
    printError(notArrays.contains(job) ? fmt::format("Job <{}> is not a job array", toString(job))
                                       : notFoundText(toString(job)));
  }
  listed.anyMissing = !missing.empty();
  listed.complained = !unlisted.empty();
  listed.printed = !text.empty();
  return listed;
}

ListingStyle styleOf(const Arguments& arguments, const Session& session) {
  const ClientConfig& config = session.config;
  const bool namesLevel = arguments.has("p0") || arguments.has("p2") || arguments.has("p3");
  return {.now = wallNow(),
          .wide = arguments.has(arguments.has("l") || arguments.has("UF") ? "UF" : "w"),
          .header = !arguments.has("noheader"),
          .reasons = wantsPending(arguments) || arguments.has("s"),
          .firstReasonOnly = arguments.has("p1") ||
                             (!namesLevel && config.setting("LSB_BJOBS_PENDREASON_LEVEL") == "1"),
          .hms = arguments.has("hms") || config.enabled("LSB_HMS_TIME_FORMAT"),
          .display = session.display()};
}

// The fields that -WF, -WL and -WP add to the standard table.
std::vector<std::string_view> estimatesAskedFor(const Arguments& arguments) {
  std::vector<std::string_view> fields;
  if (arguments.has("WL")) fields.emplace_back("time_left");
  if (arguments.has("WF")) fields.emplace_back("finish_time");
  if (arguments.has("WP")) fields.emplace_back("%complete");
  return fields;
}

// Each of these options has a table of its own, in place of the standard one.
void checkOneTable(const Arguments& arguments) {
  const auto count = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::count_if(names, [&](std::string_view name) { return arguments.has(name); });
  };
  if (count({"aps", "prio", "plan"}) > 0 &&
      count({"aps", "prio", "plan", "A", "fwd", "o", "json"}) > 1)
    throw syntax::Error("Only one of -aps, -prio, -plan, -A, -fwd and -o can be used");
  const bool estimates = count({"WF", "WL", "WP"}) > 0;
  if ((estimates || count({"W", "sum", "psum"}) > 0) &&
      count({"W", "sum", "psum", "aps", "prio", "plan", "A"}) + (estimates ? 1 : 0) > 1)
    throw syntax::Error("-W, -WF, -WL, -WP, -sum and -psum cannot be used with another table");
}

std::unique_ptr<JobListing> chooseListing(const Arguments& arguments, const Session& session) {
  checkOneTable(arguments);
  const ListingStyle style = styleOf(arguments, session);
  std::optional<CustomOutput> custom =
      customOutputOf(arguments, session.config,
                     {.setting = "LSB_BJOBS_FORMAT",
                      .layouts = {"l", "UF", "W", "WF", "WL", "WP", "sum", "psum"},
                      .tables = {"A", "fwd", "aps", "prio", "plan"}});
  if (custom) {
    custom->unit =
        syntax::parseDisplayUnit(session.config.setting("LSB_UNIT_FOR_JOBS_DISPLAY")).value_or(0);
    return customListing(std::move(*custom), style);
  }
  if (arguments.has("sum")) return slotSummary(style);
  if (arguments.has("psum")) return reasonSummary(style, session.config.cluster);
  // With these two, the options below only select jobs.
  if (arguments.has("l") || arguments.has("UF")) return longListing(style);
  if (arguments.has("plan")) return planListing(style);
  if (arguments.has("aps")) return apsListing(style);
  if (arguments.has("prio")) return priorityListing(style);
  if (arguments.has("A")) return arrayListing(style);
  if (arguments.has("W")) return usageListing(style);
  const std::vector<std::string_view> estimates = estimatesAskedFor(arguments);
  if (arguments.has("fwd") && estimates.empty()) return forwardListing(style);
  return standardListing(style, estimates);
}

std::string_view kindOfJob(const Arguments& arguments) {
  if (arguments.has("a")) return "";
  if (arguments.has("d")) return "recently finished ";
  if (arguments.has("plan")) return "planned ";
  if (wantsPending(arguments)) return "pending ";
  if (arguments.has("r")) return "running ";
  return arguments.has("s") ? "suspended " : "unfinished ";
}

std::string nothingFoundText(const Arguments& arguments) {
  const std::string queue = arguments.value("q");
  if (arguments.has("J")) return notFoundText(arguments.value("J"));
  return fmt::format("No {}job{} found{}", kindOfJob(arguments), arguments.has("A") ? " array" : "",
                     queue.empty() ? "" : " in queue <" + queue + '>');
}

int runBjobs(const Arguments& arguments) {
  if (arguments.has("A") && (arguments.has("fwd") || arguments.has("m"))) {
    throw syntax::Error("-A cannot be used with -fwd or -m, since each element has its own place");
  }
  Session session;
  const auto listing = chooseListing(arguments, session);
  const Listed listed = list(session, arguments, ListScope::Recent, *listing);
  if (!listed.printed && !listed.complained) printError(nothingFoundText(arguments));
  if (session.config.enabled("LSB_BJOBS_CONSISTENT_EXIT_CODE")) {
    return listed.jobs == 0 || listed.anyMissing ? kFailed : 0;
  }
  return listed.jobs > 0 && listed.complained ? kFailed : 0;
}

int runBhist(const Arguments& arguments) {
  Session session;
  const bool isLong = arguments.has("l") || arguments.has("UF");
  const ListingStyle style = styleOf(arguments, session);
  const auto listing = isLong ? longHistoryListing(style) : historyListing(style);
  const Listed listed = list(session, arguments, ListScope::History, *listing);
  if (listed.jobs > 0) return 0;
  printError("No matching job found");
  return kFailed;
}

}  // namespace

constexpr LsfCommand kBjobs{
    .name = "bjobs",
    .summary = "List jobs",
    .help = R"(Usage: bjobs [options] [id | "id[indexes]" | id@origin ...]

With no options, your unfinished jobs.
  -a, -d               also, or only, jobs that ended lately
  -r, -p, -s           running, pending or suspended jobs; the last two with reasons
  -p1, -pe, -pi        pending jobs with one reason each, or those that are or are not eligible
  -sum, -psum          only the slots in each state, or how many jobs wait for each reason
  -A                   a line for each array, with its elements counted by state
  -fwd                 jobs forwarded to other clusters
  -aps, -prio          with the APS value; or pending jobs, with each factor and the fair share
  -plan                jobs that have a planned cluster and start
  -u user|group|all    whose jobs
  -q queue, -P project, -J name    only these; * in a name matches any text, name[1-5] those elements
  -g /group            only those in this job group, or in one below it
  -app name, -G group, -U reservation, -Jd text, -sla name, -Lp name    only those submitted so
  -rusage name,...     only those that reserve these resources
  -m "host | host@cluster | cluster ..."    only those that started there, or wait at that cluster
  -w                   cut nothing short
  -W                   with the project, CPU time, memory, and the times of start and end
  -WL, -WF, -WP        with the time left, the time of the end, or the percentage of the run limit
  -l, -UF              everything about each job, wrapped or not
  -o "field[:width] ... [delimiter='c']"    these fields, or all
  -json                the fields of -o as JSON
  -noheader            no header line
  -hms                 durations as hh:mm:ss

Example: bjobs -a -o "jobid stat forward_cluster exit_code"
)",
    .options = {.supported = "a A d r p p0 p1 p2 p3 pe pi psum s sum fwd u= q= P= J= g: G: U: Jd: "
                             "Lp: sla: app: rusage: m: w W WF WL WP l UF o= json noheader hms aps "
                             "prio plan",
                .hints = "cname gpu X",
                .refused = "aff data env hostfile N: pei script ss x"},
    .run = runBjobs};

constexpr LsfCommand kBhist{
    .name = "bhist",
    .summary = "Show what has happened to jobs",
    .help = R"(Usage: bhist [options] [id | "id[indexes]" | id@origin ...]

With no options, the seconds that your unfinished jobs have spent in each state.
  -a, -d, -e           also ended jobs, only ended jobs, or only failed ones
  -r, -p, -s           running, pending or suspended jobs
  -u user|group|all    whose jobs
  -q queue, -P project, -J name, -g /group    only these
  -app name, -G group, -Jd text, -sla name, -Lp name    only those submitted so
  -m "host | host@cluster | cluster ..."    only those that started there, or wait at that cluster
  -S, -D, -C from,to   only those submitted, started or ended in this interval, as for bacct
  -w                   cut nothing short
  -l, -UF              every event, wrapped or not

Example: bhist -l 12
)",
    .options = {.supported = "a d e r p s u= q= P= J= g: G: Jd: Lp: sla: app: m: S: D: C: w l UF",
                .hints = "n: cname gpu",
                .refused = "b data env f: hostfile N: script t T:"},
    .run = runBhist};

}  // namespace ferry
