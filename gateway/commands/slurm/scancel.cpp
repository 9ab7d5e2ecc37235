#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "gateway/commands/jobs/job_control.h"
#include "gateway/commands/slurm/job_selection.h"
#include "gateway/commands/slurm/query_options.h"
#include "gateway/commands/slurm/slurm_commands.h"
#include "gateway/reports/job_facts.h"
#include "gateway/syntax/values.h"
#include "gateway/syntax/words.h"
#include "schema/logic/signal_reach.h"

namespace ferry {
namespace {

LongArguments completeScancelOptions(const LongArguments& given) {
  LongArguments arguments = withVariables(given, {{"SCANCEL_ACCOUNT", "account"},
                                                  {"SCANCEL_INTERACTIVE", "interactive"},
                                                  {"SCANCEL_NAME", "name"},
                                                  {"SCANCEL_PARTITION", "partition"},
                                                  {"SCANCEL_QOS", "qos"},
                                                  {"SCANCEL_STATE", "state"},
                                                  {"SCANCEL_USER", "user"},
                                                  {"SCANCEL_WCKEY", "wckey"},
                                                  {"SLURM_CLUSTERS", "clusters"}});
  refuseLongOptions(arguments, "admin-comment cron interactive qos sibling wckey");
  const LongArguments switches =
      withVariables({}, {{"SCANCEL_BATCH", "batch"}, {"SCANCEL_FULL", "full"}});
  for (const LongOption& option : switches.options) {
    if (syntax::lowerCase(option.value).starts_with('t')) arguments.options.push_back(option);
  }
  for (const std::string& id : arguments.operands) arguments.options.push_back({"jobs", id});
  if (std::ranges::none_of(
          std::initializer_list<std::string_view>{"jobs", "account", "me", "name", "nodelist",
                                                  "partition", "reservation", "state", "user"},
          [&](std::string_view name) { return arguments.has(name); }))
    throw syntax::Error("No job identification provided");
  for (LongOption& option : arguments.options) {
    if (option.name != "name") continue;
    if (option.value.empty()) throw syntax::Error("--name names nothing");
    option.name = "exact-name";
  }
  return arguments;
}

std::vector<JobState> statesToCancel(const LongArguments& arguments) {
  if (!arguments.has("state")) return {};
  const std::set<SlurmState> states = parseSlurmStates(listedWith(arguments, "state"));
  if (states.empty() || std::ranges::any_of(states, hasEnded))
    throw syntax::Error("Valid job states are PENDING, RUNNING, and SUSPENDED");
  return jobStatesFor(states);
}

// Says what became of each job, as much as Slurm does, and keeps the exit code.
class CancelReport {
 public:
  CancelReport(const LongArguments& arguments, int signal)
      : signal_(signal), verbose_(arguments.has("verbose")), quiet_(arguments.has("quiet")) {}

  void add(const std::string& id, ControlOutcome outcome) {
    if (outcome == ControlOutcome::Accepted) {
      if (verbose_) {
        printError(signal_ == 0 ? "scancel: Terminating job " + id
                                : fmt::format("scancel: Signal {} to job {}", signal_, id));
      }
      return;
    }
    const bool isGone =
        outcome == ControlOutcome::NotFound || outcome == ControlOutcome::AlreadyFinished;
    // Whoever cancels a job that has gone has what they wanted.
    const bool fails = !isGone || (signal_ != 0 && signal_ != SIGKILL);
    if (fails) exitCode_ = 1;
    if ((fails || verbose_) && !(isGone && quiet_)) {
      printError(fmt::format("scancel: error: Kill job error on job id {}: {}", id,
                             slurmRefusalText(outcome)));
    }
  }

  [[nodiscard]] int exitCode() const { return exitCode_; }

 private:
  int signal_;
  bool verbose_;
  bool quiet_;
  int exitCode_ = 0;
};

// The jobs that get one signal, each with its id in Slurm's terms.
struct SignalledJobs {
  std::vector<JobRef> jobs;
  std::vector<std::string> ids;
};

// A job from `bsub` has no steps, so all of its processes get the signal.
SignalReach reachFor(const JobView& job, const LongArguments& arguments) {
  if (!job.spec.fromSlurm || arguments.has("full")) return SignalReach::AllProcesses;
  return arguments.has("batch") ? SignalReach::Script : SignalReach::Steps;
}

int runScancel(const LongArguments& given) {
  const LongArguments arguments = completeScancelOptions(given);
  const int signal = arguments.has("signal") ? syntax::parseSignal(arguments.value("signal")) : 0;
  const bool ends = signal == 0 || signal == SIGKILL;
  Session session;
  const SlurmContext context = slurmContextFor(session, arguments);
  JobSelection selection(session, arguments, context,
                         ::geteuid() == 0 ? DefaultUsers::Everybody : DefaultUsers::Caller);
  if (std::ranges::any_of(selection.ids(), [](const auto& id) { return !id.step.empty(); }))
    throw syntax::Unsupported("A job step's id");
  ListJobs request{.filter = JobFilter{.states = statesToCancel(arguments)},
                   .reach = selection.ids().empty() ? ListScope::Unfinished : ListScope::Recent};
  request.wholeArrays = ends && request.filter.states.empty() && !selection.tellsElementsApart();
  CancelReport report(arguments, signal);
  std::map<std::int32_t, SignalledJobs> bySignal;
  selection.forEach(std::move(request), [&](const JobView& job) {
    std::string id = SlurmJob{job, context}.id();
    if (ends || (!job.result && !isWaiting(job))) {
      SignalledJobs& alike = bySignal[ends ? signal : withReach(signal, reachFor(job, arguments))];
      alike.jobs.push_back(job.ref);
      alike.ids.push_back(std::move(id));
    } else if (job.ref.index == 0 && !selection.ids().empty()) {
      report.add(id, job.result ? ControlOutcome::AlreadyFinished : ControlOutcome::NotStarted);
    }
  });
  for (const auto& [sent, alike] : bySignal) {
    const std::vector<ControlOutcome> outcomes =
        sendOrder(session.client, alike.jobs,
                  {.action = ends ? Action::Kill : Action::Signal, .signal = sent});
    for (std::size_t i = 0; i < outcomes.size(); ++i) report.add(alike.ids[i], outcomes[i]);
  }
  const std::vector<std::string> typed = listedWith(arguments, "jobs");
  for (const std::size_t place : selection.unknownIds())
    report.add(typed[place], ControlOutcome::NotFound);
  return report.exitCode();
}

}  // namespace

constexpr SlurmCommand kScancel{
    .name = "scancel",
    .summary = "End jobs or send them a signal, in Slurm's terms",
    .help = R"(Usage: scancel [options] [id | id_task | "id_[tasks]" ...]

An array's id means all its unfinished tasks. With no id, the options choose among your own jobs.
  -u, --user name          whose jobs; --me for your own
  -n, --name name, -p, --partition name, -A, --account name
  -t, --state state        PENDING, RUNNING or SUSPENDED
  -w, --nodelist nodes, -R, --reservation name, -M, --clusters names
  -s, --signal signal      send this to the tasks of srun, in place of TERM and then KILL to all
  -b, --batch              send it to the script's shell instead
  -f, --full               send it to every process instead
  -v, --verbose            name each job, and those that had ended or are not known
  -Q, --quiet              never name those

Example: scancel --me -t PENDING
)",
    .options =
        [] {
          return std::string(
              "account/A: admin-comment: batch/b clusters/M: cluster/M: cron/c ctld full/f help "
              "hurry/H interactive/i me name/n: jobname/n: nodelist/w: partition/p: qos/q: quiet/Q "
              "reservation/R: sibling: signal/s: state/t: usage user/u: verbose/v version/V "
              "wckey:");
        },
    .run = runScancel};

}  // namespace ferry
