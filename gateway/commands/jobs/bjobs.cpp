// bjobs and bhist.
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "gateway/commands/jobs/job_matches.h"
#include "gateway/commands/lsf_commands.h"
#include "gateway/commands/operands.h"
#include "gateway/commands/session.h"
#include "gateway/reports/job_hosts.h"
#include "gateway/reports/job_listing.h"
#include "gateway/reports/priority_reports.h"
#include "gateway/syntax/words.h"
#include "platform/host.h"
#include "schema/logic/lsf_words.h"

namespace ferry {
namespace {

using syntax::Arguments;

bool wantsPending(const Arguments& arguments) {
  return std::ranges::any_of(arguments.options, [](const syntax::Option& option) {
    return option.name.starts_with('p');  // -p, -p0 to -p3, -plan and -prio.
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
  if (!ids.empty() || arguments.has("a") || arguments.has("d") || arguments.has("e")) {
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

// Applies -plan, -app and -m, which the gateway's filter does not cover.
bool passesOwnFilters(const JobView& job, const Arguments& arguments, const std::string& here) {
  const auto isPlanned = [](const Verdict& verdict) { return verdict.plannedStart != WallTime(); };
  if (arguments.has("plan") && std::ranges::none_of(job.verdicts, isPlanned)) return false;
  if (arguments.has("app") && job.spec.jobClass->application != arguments.value("app"))
    return false;
  return !arguments.has("m") ||
         std::ranges::any_of(syntax::splitWords(arguments.value("m")),
                             [&](const std::string& word) { return ranOn(job, word, here); });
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
  listing.prepare(request);
  std::set<JobRef> notArrays;
  forEachMatch(session.client, request, [&](const JobView& job) {
    if (request.wholeArrays && !job.array) {
      if (missing.contains(job.ref)) notArrays.insert(job.ref);
      return;
    }
    if (!passesOwnFilters(job, arguments, session.config.cluster)) return;
    listing.add(job);
    missing.erase(job.ref);
    missing.erase({job.ref.origin, job.ref.id});
    ++listed.jobs;
  });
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

// Returns the listing for -aps, -prio or -plan, or null if there is none. It is also null with -l
// or -UF, where these options only select jobs.
std::unique_ptr<JobListing> orderListing(const Arguments& arguments, const ListingStyle& style) {
  const auto count = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::count_if(names, [&](std::string_view name) { return arguments.has(name); });
  };
  if (count({"aps", "prio", "plan"}) == 0) return nullptr;
  if (count({"aps", "prio", "plan", "A", "fwd", "o", "json"}) > 1)
    throw syntax::Error("Only one of -aps, -prio, -plan, -A, -fwd and -o can be used");
  if (count({"l", "UF"}) > 0) return nullptr;
  if (arguments.has("plan")) return planListing(style);
  return arguments.has("aps") ? apsListing(style) : priorityListing(style);
}

std::unique_ptr<JobListing> chooseListing(const Arguments& arguments, const Session& session) {
  ListingStyle style{.now = wallNow(),
                     .wide = arguments.has("w"),
                     .header = !arguments.has("noheader"),
                     .reasons = wantsPending(arguments) || arguments.has("s"),
                     .hms = arguments.has("hms"),
                     .requirementStyle = {session.sizeUnit()}};
  const bool isLong = arguments.has("l") || arguments.has("UF");
  if (auto listing = orderListing(arguments, style)) return listing;
  std::string format = arguments.value("o");
  if (!arguments.has("o") && !isLong && !style.wide && !arguments.has("fwd") &&
      !arguments.has("A")) {
    format = session.config.setting("LSB_BJOBS_FORMAT");
  }
  if (arguments.has("o") || !format.empty()) {
    if (isLong) throw syntax::Error("-o cannot be used with -l or -UF");
    const syntax::OutputFormat fields = syntax::parseOutputFormat(format);
    return arguments.has("json") ? jsonListing(fields, style) : customListing(fields, style);
  }
  if (arguments.has("json")) throw syntax::Error("-json must be used with -o");
  if (isLong) {
    style.wide = arguments.has("UF");
    return longListing(style);
  }
  if (arguments.has("A")) return arrayListing(style);
  return arguments.has("fwd") ? forwardListing(style) : standardListing(style);
}

std::string_view kindOfJob(const Arguments& arguments) {
  if (arguments.has("a")) return "";
  if (arguments.has("d")) return "recently finished ";
  if (arguments.has("plan")) return "planned ";
  if (wantsPending(arguments)) return "pending ";
  if (arguments.has("r")) return "running ";
  return arguments.has("s") ? "suspended " : "unfinished ";
}

std::string nothingFoundText(const Arguments& arguments, Client& client) {
  const std::string queue = arguments.value("q");
  if (!queue.empty()) named(client.queues().queues, {queue}, "No such queue");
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
  if (!listed.printed && !listed.complained)
    printError(nothingFoundText(arguments, session.client));
  if (session.config.enabled("LSB_BJOBS_CONSISTENT_EXIT_CODE")) {
    return listed.jobs == 0 || listed.anyMissing ? kFailed : 0;
  }
  return listed.jobs > 0 && listed.complained ? kFailed : 0;
}

int runBhist(const Arguments& arguments) {
  Session session;
  const bool isLong = arguments.has("l") || arguments.has("UF");
  const ListingStyle style{.now = wallNow(),
                           .wide = arguments.has(isLong ? "UF" : "w"),
                           .requirementStyle = {session.sizeUnit()}};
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
  -A                   a line for each array, with its elements counted by state
  -fwd                 jobs forwarded to other clusters
  -aps, -prio          with the APS value; or pending jobs, with each factor and the fair share
  -plan                jobs that have a planned cluster and start
  -u user|group|all    whose jobs
  -q queue, -P project, -J name    only these; * in a name matches any text, name[1-5] those elements
  -g /group            only those in this job group, or in one below it
  -app name, -m "host | host@cluster | cluster ..."    only of this application, or started there
  -w                   cut nothing short
  -l, -UF              everything about each job, wrapped or not
  -o "field[:width] ... [delimiter='c']"    these fields
  -json                the fields of -o as JSON
  -noheader            no header line
  -hms                 durations as hh:mm:ss

Example: bjobs -a -o "jobid stat forward_cluster exit_code"
)",
    .options = {.supported = "a A d r p p0 p1 p2 p3 s fwd u= q= P= J= g: app: m: w l UF o= json "
                             "noheader hms aps prio plan",
                .hints = "cname X",
                .refused = "data env G: gpu Jd: Lp: N: pe pei pi psum "
                           "rusage script sla: ss sum U: W WF WL WP x"},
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
  -app name, -m "host | host@cluster | cluster ..."    only of this application, or started there
  -w                   cut nothing short
  -l, -UF              every event, wrapped or not

Example: bhist -l 12
)",
    .options = {.supported = "a d e r p s u= q= P= J= g: app: m: w l UF",
                .hints = "n: cname",
                .refused = "b C: D: data env f: G: gpu hostfile Jd: Lp: N: S: script "
                           "sla: t T:"},
    .run = runBhist};

}  // namespace ferry
