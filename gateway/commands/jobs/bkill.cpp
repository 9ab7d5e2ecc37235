// bkill, bstop and bresume.
#include <csignal>

#include "gateway/commands/jobs/job_control.h"
#include "gateway/commands/lsf_commands.h"
#include "gateway/syntax/values.h"
#include "gateway/syntax/words.h"

namespace ferry {
namespace {

using syntax::Arguments;

constexpr JobOrder kStop{Action::Stop, "stopped"};
constexpr JobOrder kResume{Action::Resume, "resumed"};

int control(const Arguments& arguments, const JobOrder& order) {
  Session session;
  std::vector<JobState> states;
  if (order.action == Action::Resume) states = {JobState::Held, JobState::Suspended};
  return giveOrder(session, selectJobs(session, arguments, std::move(states)), order,
                   arguments.has("b"));
}

int runBkill(const Arguments& arguments) {
  if (arguments.has("l")) {
    std::vector<std::string> names;
    for (int signal = 1; signal <= SIGSYS; ++signal) names.push_back(syntax::signalName(signal));
    print(syntax::join(names, " ") + '\n');
    return 0;
  }
  if (arguments.has("r")) {
    if (arguments.has("s")) throw syntax::Error("-r and -s cannot be used together");
    return control(arguments, {Action::Remove, "terminated"});
  }
  if (!arguments.has("s")) return control(arguments, {Action::Kill, "terminated"});
  const int signal = syntax::parseSignal(arguments.value("s"));
  if (signal == SIGSTOP) return control(arguments, kStop);
  if (signal == SIGCONT) return control(arguments, kResume);
  return control(arguments,
                 {signal == SIGKILL ? Action::Kill : Action::Signal, "signaled", signal});
}

constexpr syntax::OptionTable kSuspendOptions{
    .supported = "J= g: q= u=", .hints = "C:", .refused = "a app: d m: sla:"};

}  // namespace

constexpr LsfCommand kBkill{
    .name = "bkill",
    .summary = "End jobs, or send them a signal",
    .help = R"(Usage: bkill [options] [id | "id[indexes]" | id@origin ... | 0]

The id 0 means all your jobs that match. With no id, -g, -q and -u mean the latest match.
An array's id means all its unfinished elements.
  -s signal            send this signal, in place of INT, TERM and KILL in turn
  -r                   end it here at once, without waiting for its cluster to kill it
  -J name              jobs of this name; * matches any text, and name[1-5] those elements
  -g /group            jobs in this job group, but not in those below it
  -q queue             jobs in this queue
  -u user|group|all    whose jobs
  -b                   one line of reply for all the jobs
  -l                   list the signals

Example: bkill -q normal 0
)",
    .options = {.supported = "s= J= g: q= u= b l r",
                .hints = "d C:",
                .refused = "app: m: sla: stat:"},
    .run = runBkill};

constexpr LsfCommand kBstop{
    .name = "bstop",
    .summary = "Suspend jobs, or hold them if they have not started",
    .help = R"(Usage: bstop [-J name] [-g /group] [-q queue] [-u user] [id | "id[indexes]" ... | 0]

Jobs are chosen as for bkill.

Example: bstop 12
)",
    .options = kSuspendOptions,
    .run = [](const Arguments& arguments) { return control(arguments, kStop); }};

constexpr LsfCommand kBresume{
    .name = "bresume",
    .summary = "Resume suspended or held jobs",
    .help =
        R"(Usage: bresume [-J name] [-g /group] [-q queue] [-u user] [id | "id[indexes]" ... | 0]

Jobs are chosen as for bkill.

Example: bresume 12
)",
    .options = kSuspendOptions,
    .run = [](const Arguments& arguments) { return control(arguments, kResume); }};

}  // namespace ferry
