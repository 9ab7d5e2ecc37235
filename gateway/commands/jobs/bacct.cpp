#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <set>

#include "gateway/commands/jobs/account_report.h"
#include "gateway/commands/jobs/time_interval.h"
#include "gateway/commands/jobs/usage_export.h"
#include "gateway/commands/lsf_commands.h"
#include "gateway/commands/session.h"
#include "gateway/commands/site/grouped_hosts.h"
#include "gateway/reports/display.h"
#include "gateway/reports/job_facts.h"
#include "gateway/reports/job_hosts.h"
#include "gateway/syntax/words.h"
#include "schema/logic/run_use.h"

namespace ferry {
namespace {

using syntax::Arguments;
using Names = std::vector<std::string>;

bool allows(const Names& names, const std::string& name) {
  return names.empty() || std::ranges::count(names, name) > 0;
}

// The filters that the gateway does not apply.
struct Selection {
  explicit Selection(const Arguments& arguments)
      : queues(syntax::splitWords(arguments.value("q"))),
        projects(syntax::splitWords(arguments.value("P"))),
        applications(syntax::splitWords(arguments.value("app"))),
        hosts(syntax::splitWords(arguments.value("m"))),
        submitted(intervalOf(arguments, "S")),
        started(intervalOf(arguments, "D")),
        ended(intervalOf(arguments, "C")) {}

  [[nodiscard]] bool passes(const JobView& job) const {
    const JobClass& jobClass = *job.spec.jobClass;
    const RunStart* start = startOf(job);
    return allows(queues, jobClass.queue) && allows(projects, jobClass.project) &&
           allows(applications, jobClass.application) &&
           (!submitted || submitted->contains(job.spec.submitted)) &&
           (!started || (start != nullptr && started->contains(start->time))) &&
           (!ended || ended->contains(job.result->time));
  }

  // Returns the job's runs. With -m, it returns only those on the named hosts or clusters.
  [[nodiscard]] std::vector<RunUse> chargedRuns(const JobView& job, const std::string& here) const {
    std::vector<RunUse> runs = runsOf(job);
    if (hosts.empty()) return runs;
    std::vector<RunUse> charged;
    for (std::size_t i = 0; i < runs.size(); ++i) {
      const auto ranThere = [&](const std::string& word) {
        return i == job.earlierRuns.size() ? ranOn(job, word, here)
                                           : namesHost(word, runs[i].host, runs[i].cluster);
      };
      const bool ranInGroup = i == job.earlierRuns.size()
                                  ? grouped.ran(job, here)
                                  : grouped.contains(runs[i].host, runs[i].cluster);
      if (ranInGroup || std::ranges::any_of(hosts, ranThere)) charged.push_back(runs[i]);
    }
    return charged;
  }

  Names queues;
  Names projects;
  Names applications;
  Names hosts;
  GroupedHosts grouped;  // Those of `hosts` that are host groups.
  std::optional<TimeInterval> submitted;
  std::optional<TimeInterval> started;
  std::optional<TimeInterval> ended;
};

AccountForm formOf(const Arguments& arguments) {
  if (arguments.has("UF")) return AccountForm::Unwrapped;
  if (arguments.has("l")) return AccountForm::Long;
  if (arguments.has("w")) return AccountForm::Wide;
  return arguments.has("b") ? AccountForm::Brief : AccountForm::Summary;
}

ListJobs requestFrom(const Arguments& arguments, const Session& session) {
  Names ids = arguments.operands;
  std::erase(ids, "0");
  ListJobs request{.jobs = session.resolve(ids),
                   .filter = {.users = filterFrom(arguments).users},
                   .reach = ListScope::History,
                   .withDetails = arguments.has("l") || arguments.has("UF")};
  if (arguments.has("d") || !arguments.has("e")) request.filter.states.push_back(JobState::Done);
  if (arguments.has("e") || !arguments.has("d")) request.filter.states.push_back(JobState::Exited);
  return request;
}

std::string scopeText(std::string_view kind, const Names& names) {
  if (names.empty() || names == Names{"all"}) return fmt::format("all {}", kind);
  return fmt::format("{} {}", kind, printable(syntax::join(names, ", ")));
}

std::string heading(const ListJobs& request, const Selection& selection, const Names& users) {
  const std::vector<JobState>& states = request.filter.states;
  std::string_view outcome = "completed normally or exited";
  if (states.size() == 1) outcome = states[0] == JobState::Done ? "completed normally." : "exited.";
  return fmt::format(
      "\nAccounting information about jobs that are:\n  - submitted by {}.\n  - accounted on {}.\n"
      "  - {}\n  - executed on {}.\n  - submitted to {}.\n{}",
      scopeText("users", users), scopeText("projects", selection.projects), outcome,
      scopeText("hosts", selection.hosts), scopeText("queues", selection.queues), accountRule());
}

void forEachAccounted(
    Session& session, const ListJobs& request, const Selection& selection,
    const std::function<void(const JobView&, const std::vector<RunUse>&)>& visit) {
  std::set<JobRef> counted;  // A job may be named twice, or both alone and by its array.
  session.client.forEachJob(request, [&](const JobView& job) {
    if (!job.result || !selection.passes(job)) return;
    const std::vector<RunUse> runs = selection.chargedRuns(job, session.config.cluster);
    if (runs.empty() && !selection.hosts.empty()) return;
    if (request.jobs.empty() || counted.insert(job.ref).second) visit(job, runs);
  });
}

bool exportsUsage(const Arguments& arguments) {
  const bool exports = arguments.has("csv") || arguments.has("json");
  if (exports &&
      (formOf(arguments) != AccountForm::Summary || arguments.has("csv") == arguments.has("json")))
    throw syntax::Error("Give one of -csv, -json, -b, -w, -l and -UF");
  if (!exports && arguments.has("by")) throw syntax::Error("-by is for -csv and -json");
  return exports;
}

int runBacct(const Arguments& arguments) {
  Selection selection(arguments);
  const bool exports = exportsUsage(arguments);
  Session session;
  Names words = selection.hosts;
  selection.grouped = GroupedHosts(session.client, session.config.cluster, words);
  const ListJobs request = requestFrom(arguments, session);
  if (exports) {
    UsageExport usage(arguments.value("by"), session.config.cluster);
    forEachAccounted(session, request, selection,
                     [&](const JobView& job, const auto& runs) { usage.add(job, runs); });
    print(arguments.has("csv") ? usage.csv() : usage.json());
    return 0;
  }
  AccountReport report(formOf(arguments), session.display());
  Names users = request.filter.users;
  forEachAccounted(session, request, selection, [&](const JobView& job, const auto& runs) {
    if (users.empty() && request.jobs.empty()) users = {job.spec.jobClass->user};
    report.add(job, runs);
  });
  if (report.empty()) {
    // This is not a failure, because the workflow tool Toil asks about jobs that may still be
    // running, and stops at an error.
    printError("No matching job found");
  } else {
    print(heading(request, selection, users) + report.text());
  }
  return 0;
}

}  // namespace

constexpr LsfCommand kBacct{
    .name = "bacct",
    .summary = "Add up what ended jobs have used",
    .help = R"(Usage: bacct [options] [id | id@origin ...]

With no options, a summary of all your jobs in the history.
  -b, -w               also a row for each job; with -w nothing is cut short
  -l, -UF              also each job at length, wrapped or not
  -csv, -json          instead, one record for each user, project and cluster
  -by key,...          with those: group by any of user, project, cluster, queue and origin
  -d, -e               only jobs that are DONE, or EXIT
  -u "user|group ..."|all    whose jobs
  -q "queue ...", -P "project ...", -app "name ..."    only these
  -m "host | host@cluster | cluster ..."    only runs that started there
  -S, -D, -C from,to   only jobs submitted, started or ended in this interval

A time is [[year/]month/][day][/hour:[minute]], or .-2 for two days ago. Either end of an interval
may be left out. A time alone stands for all of its last unit.

Example: bacct -b -u all -C .-7,
)",
    .options = {.supported = "b w l UF csv json by: d e u= q= P= app: m: S: D: C:",
                .hints = "cname",
                .refused = "E f: gpu Lp: M: N: sla: U: x"},
    .run = runBacct};

}  // namespace ferry
