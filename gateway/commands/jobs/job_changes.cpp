// bmod, bswitch, btop and bbot.
#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <limits>

#include "gateway/client/local_time.h"
#include "gateway/client/submit_request.h"
#include "gateway/commands/jobs/job_control.h"
#include "gateway/commands/lsf_commands.h"
#include "gateway/reports/display.h"
#include "gateway/syntax/submit/modification.h"
#include "gateway/syntax/suggestion.h"
#include "gateway/syntax/words.h"
#include "schema/logic/lsf_words.h"

namespace ferry {
namespace {

using syntax::Arguments;
using syntax::Error;

// Calls `change` for each job, and prints the line that it returns. A refusal is reported, and the
// remaining jobs are still tried.
int changeEach(Client& client, const std::vector<JobRef>& jobs, std::string_view participle,
               const std::function<std::string(const JobRef&)>& change) {
  if (jobs.empty()) throw Error("No matching job found");
  int exitCode = 0;
  for (const JobRef& job : jobs) {
    try {
      print(change(job) + '\n');
    } catch (const RequestFailed& error) {
      printError(fmt::format("Job <{}>: {}. Job not {}.", toString(job), error.what(), participle));
      offerSuggestion(syntax::Mistyped(error.what(), queueMeant(client, error)));
      exitCode = kFailed;
    } catch (const GatewayAway& error) {
      if (!error.requestSent()) throw;
      printError(fmt::format("{}. Job <{}> may have been {}; check with bhist -l.", error.what(),
                             toString(job), participle));
      return kFailed;
    }
  }
  return exitCode;
}

// The gateway has accepted the change by now, so a failure here does not fail the command.
void warnOfStartedElements(Client& client, const JobRef& job) try {
  if (job.index != 0) return;
  client.forEachJob({.jobs = {job}, .wholeArrays = true}, [&](const JobView& whole) {
    if (whole.array && whole.array->pending + whole.array->held < whole.array->size()) {
      printError(fmt::format("Job <{}>: Elements that had already started are not changed.",
                             toString(job)));
    }
  });
} catch (const std::runtime_error& error) {
  printError(error.what());
}

Modified modify(Client& client, ModifyJob request, const JobRef& job) {
  const bool reachesStarted = syntax::appliesAfterStart(request);
  request.job = job;
  auto modified = client.change<Modified>(std::move(request));
  if (!reachesStarted) warnOfStartedElements(client, job);
  return modified;
}

int runBmod(const Arguments& arguments) {
  ModifyJob request = syntax::parseModification(arguments.options, nextLocalTime);
  if (arguments.operands.empty()) throw Error("Job ID must be specified");
  Session session;
  qualifyDependency(request.values, session.config);
  return changeEach(session.client, session.resolve(arguments.operands), "modified",
                    [&](const JobRef& job) {
                      modify(session.client, request, job);
                      return fmt::format("Parameters of job <{}> are being changed", toString(job));
                    });
}

int runBswitch(const Arguments& arguments) {
  if (arguments.operands.empty())
    throw Error("The destination queue must be specified, as in bswitch long 12");
  const ModifyJob request{.values = {.queues = {arguments.operands.front()}}, .options = {"q"}};
  Arguments chosen = arguments;
  chosen.operands.erase(chosen.operands.begin());
  Session session;
  const std::vector<JobRef> jobs = selectJobs(session, chosen, {JobState::Pending, JobState::Held});
  return changeEach(session.client, jobs, "switched", [&](const JobRef& job) {
    return fmt::format("Job <{}> is switched to queue <{}>", toString(job),
                       printable(modify(session.client, request, job).queue));
  });
}

std::uint32_t positionOf(const std::string& text) {
  const auto position = syntax::parseNumber(text, std::numeric_limits<std::int32_t>::max());
  if (position.value_or(0) == 0)
    throw Error(syntax::excerpt(text) + ": Position must be a whole number from 1");
  return static_cast<std::uint32_t>(*position);
}

template <bool FromTop>
int runMove(const Arguments& arguments) {
  const std::vector<std::string>& words = arguments.operands;
  if (words.empty() || words.size() > 2)
    throw Error("One job ID must be specified, and at most one position");
  MoveJob request{.fromTop = FromTop, .position = words.size() == 2 ? positionOf(words[1]) : 1};
  Session session;
  std::vector<JobRef> jobs = session.resolve({words.data(), 1});
  // Elements keep their order, so from the bottom the last one goes first.
  if (!FromTop) std::ranges::reverse(jobs);
  return changeEach(session.client, jobs, "moved", [&](const JobRef& job) {
    request.job = job;
    const auto moved = session.client.change<Moved>(request);
    // Each further element takes the next position, so that it does not displace
    // this one.
    ++request.position;
    return fmt::format("Job <{}> has been moved to position {} from {}.", toString(job),
                       moved.position, FromTop ? "top" : "bottom");
  });
}

}  // namespace

constexpr LsfCommand kBmod{.name = "bmod",
                           .summary = "Change the options of a job that has not started",
                           .help = R"(Usage: bmod options id ...

An option means what it does for bsub, and replaces the job's own. With n added, as in -Wn, it
goes back to its default. An array's id stands for the elements that have not started.

{}For an array, at any time:
  -J "%10"              how many of its elements may run at once

Example: bmod -W 4:00 -wn 12
)",
                           .options = syntax::kModifyOptions,
                           .run = runBmod,
                           .failureEnding = ". Job not modified.",
                           .optionsHelp = syntax::bmodOptionsHelp};

constexpr LsfCommand kBswitch{.name = "bswitch",
                              .summary = "Move jobs that have not started to another queue",
                              .help = R"(Usage: bswitch [options] queue [id ... | 0]

The id 0 means all your waiting jobs that match.
  -J name              jobs of this name; * matches any text
  -q queue             jobs that are in this queue now
  -u user|group|all    whose jobs

Example: bswitch -q short long 0
)",
                              .options = {.supported = "J= q= u=", .refused = "m:"},
                              .run = runBswitch};

constexpr LsfCommand kBtop{.name = "btop",
                           .summary = "Move a waiting job towards the front of its queue",
                           .help = R"(Usage: btop id [position]

The position counts from the front among your own jobs, or for an administrator among all.
The default is 1.

Example: btop 12
)",
                           .options = {.refused = "u"},
                           .run = runMove<true>};

constexpr LsfCommand kBbot{.name = "bbot",
                           .summary = "Move a waiting job towards the back of its queue",
                           .help = R"(Usage: bbot id [position]

The position counts from the back among your own jobs, or for an administrator among all.
The default is 1.

Example: bbot 12
)",
                           .options = {.refused = "u"},
                           .run = runMove<false>};

}  // namespace ferry
