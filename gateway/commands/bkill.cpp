// bkill, bstop and bresume.
#include <fmt/core.h>

#include <algorithm>
#include <csignal>

#include "gateway/commands/lsf_commands.h"
#include "gateway/commands/session.h"
#include "gateway/syntax/values.h"
#include "gateway/syntax/words.h"
#include "schema/bounds.h"
#include "schema/lsf_words.h"

namespace ferry {
namespace {

using syntax::Arguments;

struct Order {
  Action action;
  std::string_view participle;
  std::int32_t signal = 0;
};

constexpr Order kStop{Action::Stop, "stopped"};
constexpr Order kResume{Action::Resume, "resumed"};

std::string_view refusalText(ControlOutcome outcome) {
  switch (outcome) {
    case ControlOutcome::AlreadyFinished:
      return "Job has already finished";
    case ControlOutcome::PermissionDenied:
      return "User permission denied";
    case ControlOutcome::NotStarted:
      return "Job has not started yet";
    case ControlOutcome::NotSuspended:
      return "Job is not suspended";
    case ControlOutcome::Accepted:
    case ControlOutcome::NotFound:
    case ControlOutcome::Unset:
      break;
  }
  return "No matching job found";
}

std::vector<JobRef> selectJobs(Session& session, const Arguments& arguments, Action action) {
  std::vector<std::string> ids = arguments.operands;
  const bool all = std::erase(ids, "0") > 0;
  if (all && !ids.empty()) throw syntax::Error("Job ID 0 cannot be used with other job IDs");
  if (!ids.empty()) return session.resolve(ids);
  if (!all && !arguments.has("J") && !arguments.has("q") && !arguments.has("u")) {
    throw syntax::Error("Job ID or one of -J, -q and -u must be specified");
  }
  ListJobs request{.filter = filterFrom(arguments)};
  if (action == Action::Resume) request.filter.states = {JobState::Held, JobState::Suspended};
  std::vector<JobRef> jobs;
  if (all || arguments.has("J")) {
    session.client.forEachJob(request, [&](const JobView& job) { jobs.push_back(job.ref); });
    // Between two requests, the slots of ended jobs would go to those that wait behind them.
    if (jobs.size() > bounds::kJobsPerRequest) std::ranges::reverse(jobs);
  } else if (const std::optional<JobRef> latest = latestJob(session.client, request)) {
    jobs.push_back(*latest);
  }
  return jobs;
}

int reportInBulk(const std::vector<ControlOutcome>& outcomes) {
  const bool any = std::ranges::count(outcomes, ControlOutcome::Accepted) > 0;
  complain(any ? "The requested operation is in progress." : refusalText(outcomes.front()));
  return any ? 0 : kFailed;
}

int control(const Arguments& arguments, const Order& order) {
  Session session;
  const std::vector<JobRef> jobs = selectJobs(session, arguments, order.action);
  if (jobs.empty()) {
    complain(refusalText(ControlOutcome::NotFound));
    return kFailed;
  }
  const auto outcomes = session.client.control(jobs, order.action, order.signal);
  if (arguments.has("b")) return reportInBulk(outcomes);
  int exitCode = 0;
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    if (outcomes[i] == ControlOutcome::Accepted) {
      print(fmt::format("Job <{}> is being {}\n", toString(jobs[i]), order.participle));
    } else {
      complain(fmt::format("Job <{}>: {}", toString(jobs[i]), refusalText(outcomes[i])));
      exitCode = kFailed;
    }
  }
  return exitCode;
}

int runBkill(const Arguments& arguments) {
  if (arguments.has("l")) {
    std::vector<std::string> names;
    for (int signal = 1; signal <= SIGSYS; ++signal) names.push_back(syntax::signalName(signal));
    print(syntax::join(names, " ") + '\n');
    return 0;
  }
  if (!arguments.has("s")) return control(arguments, {Action::Kill, "terminated"});
  const int signal = syntax::parseSignal(arguments.value("s"));
  if (signal == SIGSTOP) return control(arguments, kStop);
  if (signal == SIGCONT) return control(arguments, kResume);
  return control(arguments,
                 {signal == SIGKILL ? Action::Kill : Action::Signal, "signaled", signal});
}

constexpr syntax::OptionTable kSuspendOptions{
    .supported = "J= q= u=", .hints = "C:", .refused = "a app: d g: m: sla:"};

}  // namespace

constexpr LsfCommand kBkill{.name = "bkill",
                            .summary = "End jobs, or send them a signal",
                            .help = R"(Usage: bkill [options] [id | id@origin ... | 0]

The id 0 means all your jobs that match. With no id, -q and -u mean the latest match.
  -s signal            send this signal, in place of INT, TERM and KILL in turn
  -J name              jobs of this name; * matches any text
  -q queue             jobs in this queue
  -u user|group|all    whose jobs
  -b                   one line of reply for all the jobs
  -l                   list the signals

Example: bkill -q normal 0
)",
                            .options = {.supported = "s= J= q= u= b l",
                                        .hints = "d C:",
                                        .refused = "r app: g: m: sla: stat:"},
                            .run = runBkill};

constexpr LsfCommand kBstop{
    .name = "bstop",
    .summary = "Suspend jobs, or hold them if they have not started",
    .help = R"(Usage: bstop [-J name] [-q queue] [-u user|group|all] [id | id@origin ... | 0]

Jobs are chosen as for bkill.

Example: bstop 12
)",
    .options = kSuspendOptions,
    .run = [](const Arguments& arguments) { return control(arguments, kStop); }};

constexpr LsfCommand kBresume{
    .name = "bresume",
    .summary = "Resume suspended or held jobs",
    .help = R"(Usage: bresume [-J name] [-q queue] [-u user|group|all] [id | id@origin ... | 0]

Jobs are chosen as for bkill.

Example: bresume 12
)",
    .options = kSuspendOptions,
    .run = [](const Arguments& arguments) { return control(arguments, kResume); }};

}  // namespace ferry
