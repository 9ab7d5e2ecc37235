#include "gateway/commands/slurm/scontrol.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <string_view>
#include <utility>
#include <vector>

#include "gateway/commands/jobs/job_control.h"
#include "gateway/commands/slurm/job_selection.h"
#include "gateway/commands/slurm/query_options.h"
#include "gateway/commands/slurm/slurm_commands.h"
#include "gateway/reports/job_facts.h"
#include "gateway/syntax/words.h"

namespace ferry {
namespace {

// Ferry has one action for holding and for suspending, and the job's state tells them apart. So
// each subcommand sends its action only to jobs in the states for which it is meant.
struct JobSubcommand {
  std::string_view name;
  Action action = Action::Unset;
  // Accepted: the action is sent. Unset: there is nothing to do.
  ControlOutcome (*check)(const JobView&) = nullptr;
};

ControlOutcome acceptedIf(bool holds, ControlOutcome otherwise = ControlOutcome::Unset) {
  return holds ? ControlOutcome::Accepted : otherwise;
}

ControlOutcome checkHold(const JobView& job) { return acceptedIf(isWaiting(job)); }

ControlOutcome checkStarted(const JobView& job) {
  return acceptedIf(!isWaiting(job), ControlOutcome::NotStarted);
}

constexpr auto kJobSubcommands = std::to_array<JobSubcommand>(
    {{"hold", Action::Stop, checkHold},
     {"uhold", Action::Stop, checkHold},
     {"release", Action::Resume,
      [](const JobView& job) { return acceptedIf(job.state == JobState::Held); }},
     {"suspend", Action::Stop, checkStarted},
     {"resume", Action::Resume,
      [](const JobView& job) { return acceptedIf(!isWaiting(job), ControlOutcome::NotSuspended); }},
     {"requeue", Action::Requeue, checkStarted},
     {"requeuehold", Action::RequeueHeld, checkStarted}});

// An array fails only if the subcommand suits none of its tasks.
int controlOneId(Session& session, LongArguments arguments, const JobSubcommand& subcommand,
                 const std::string& id) {
  const bool requeues =
      subcommand.action == Action::Requeue || subcommand.action == Action::RequeueHeld;
  arguments.options.push_back({"jobs", id});
  const SlurmContext context = slurmContextFor(session, arguments);
  JobSelection selection(session, arguments, context, DefaultUsers::Everybody);
  if (!selection.ids().front().step.empty()) throw syntax::Unsupported("A job step's id");
  std::vector<JobRef> jobs;
  std::vector<ControlOutcome> outcomes;
  selection.forEach({.reach = ListScope::Recent}, [&](const JobView& job) {
    const ControlOutcome outcome =
        job.result && !requeues ? ControlOutcome::AlreadyFinished : subcommand.check(job);
    outcome == ControlOutcome::Accepted ? jobs.push_back(job.ref) : outcomes.push_back(outcome);
  });
  if (!jobs.empty()) outcomes = sendOrder(session.client, jobs, {subcommand.action});
  if (std::ranges::count(outcomes, ControlOutcome::Accepted) > 0 ||
      std::ranges::count(outcomes, ControlOutcome::Unset) > 0)
    return 0;
  printError(fmt::format(
      "{} for job {}",
      slurmRefusalText(outcomes.empty() ? ControlOutcome::NotFound : outcomes.front()), id));
  return 1;
}

int controlNamedJobs(const LongArguments& arguments, const JobSubcommand& subcommand,
                     std::span<const std::string> words) {
  std::vector<std::string> ids;
  for (const std::string& word : words) {
    const std::size_t equals = word.find('=');
    if (equals != std::string::npos && !abbreviates(word.substr(0, equals), "jobid"))
      throw syntax::Unsupported(fmt::format("{} {}", subcommand.name, syntax::excerpt(word)));
    for (std::string& id : syntax::splitOutsideBrackets(word.substr(equals + 1)))
      ids.push_back(std::move(id));
  }
  if (ids.empty())
    throw syntax::Error(fmt::format("too few arguments for keyword:{}", subcommand.name));
  Session session;
  int exitCode = 0;
  for (const std::string& id : ids) exitCode |= controlOneId(session, arguments, subcommand, id);
  return exitCode;
}

int pingGateway() {
  try {
    const ClusterList list = clientWithoutRetries().clusters();
    print(fmt::format("Slurmctld(primary) at {} is UP\n", list.clusters.front().host));
    return 0;
  } catch (const GatewayAway&) {
    print(fmt::format("Slurmctld(primary) at {} is DOWN\n",
                      loadClientConfig(envDirFromEnvironment()).cluster));
    return 1;
  }
}

int runScontrol(const LongArguments& arguments) {
  refuseLongOptions(arguments, "json uid yaml");
  if (arguments.operands.empty()) throw syntax::Unsupported("scontrol with no subcommand");
  const std::string& word = arguments.operands.front();
  const auto rest = std::span(arguments.operands).subspan(1);
  if (abbreviates(word, "show")) return scontrolShow(arguments, rest);
  if (abbreviates(word, "update")) return scontrolUpdate(arguments, rest);
  if (abbreviates(word, "ping")) return pingGateway();
  if (abbreviates(word, "version")) {
    print(slurmVersionLine());
    return 0;
  }
  for (const JobSubcommand& subcommand : kJobSubcommands) {
    if (abbreviates(word, subcommand.name)) return controlNamedJobs(arguments, subcommand, rest);
  }
  throw syntax::Unsupported("scontrol " + syntax::excerpt(word));
}

}  // namespace

constexpr SlurmCommand kScontrol{
    .name = "scontrol",
    .summary = "Show, hold and change jobs, in Slurm's terms",
    .help = R"(Usage: scontrol [-o] [-M cluster] subcommand

  show job [id]                  everything about a job, or about all
  show partition [name], show node [names], show config
  show hostnames [list]          a line for each node of the list, or of this job
  show hostlist names            the reverse; hostlistsorted sorts them too
  hold ids, release ids          keep jobs from starting, or let them
  suspend ids, resume ids        stop running jobs for a while, or continue them
  requeue ids, requeuehold ids   run jobs again
  update JobId=id Key=value ...  change a job that has not started: Account, ArrayTaskThrottle,
                                 Dependency, JobName, MailUser, Partition, Requeue,
                                 ReservationName, StartTime or TimeLimit
  ping                           say whether the gateway answers
  -o, --oneliner                 one line for each record

Example: scontrol update JobId=12 TimeLimit=4:00:00
)",
    .options =
        [] {
          return std::string(
              "all/a clusters/M: cluster/M: details/d federation future/F help/h hide json:: local "
              "oneliner/o quiet/Q sibling uid/u: usage verbose/v version/V yaml::");
        },
    .run = runScontrol};

}  // namespace ferry
