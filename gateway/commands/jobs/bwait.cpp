#include <fmt/core.h>

#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <mutex>
#include <thread>

#include "gateway/client/submit_request.h"
#include "gateway/commands/lsf_commands.h"
#include "gateway/commands/session.h"
#include "gateway/syntax/dependency.h"
#include "gateway/syntax/words.h"

namespace ferry {
namespace {

constexpr int kTimedOut = 1;
constexpr int kNeverSatisfied = 2;

Millis timeoutOf(const std::string& text) {
  constexpr double kMinutesInAYear = 525'600;
  const double minutes = syntax::parseDecimal(syntax::trim(text)).value_or(0);
  if (minutes <= 0 || minutes > kMinutesInAYear) {
    throw syntax::Error(fmt::format("{}: Bad timeout; -t takes minutes, above zero and up to {}",
                                    syntax::excerpt(text), kMinutesInAYear));
  }
  return std::chrono::ceil<Millis>(std::chrono::duration<double, std::ratio<60>>(minutes));
}

// Exits the process after `timeout`, unless the returned thread is destroyed first. A thread is
// used so that the timeout also applies while the client waits for a gateway that is down.
std::jthread exitAfter(Millis timeout, const std::string& condition) {
  return std::jthread([timeout, condition](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_for(lock, stop, timeout, [] { return false; });
    if (stop.stop_requested()) return;
    printError(condition + ": Wait condition is not satisfied; timed out");
    std::_Exit(kTimedOut);
  });
}

int runBwait(const syntax::Arguments& arguments) {
  if (!arguments.has("w") || !arguments.operands.empty()) {
    throw syntax::Error("One wait condition must be specified, as in -w 'done(12) && done(13)'");
  }
  const std::string condition(syntax::trim(arguments.value("w")));
  syntax::parseDependency(condition);
  const std::jthread timer =
      arguments.has("t") ? exitAfter(timeoutOf(arguments.value("t")), condition) : std::jthread();
  Session session;
  if (session.client.awaitCondition(syntax::qualifyDependency(condition, scopeOf(session.config))))
    return 0;
  printError(condition + ": Wait condition is never satisfied");
  return kNeverSatisfied;
}

}  // namespace

constexpr LsfCommand kBwait{.name = "bwait",
                            .summary = "Wait until a condition on jobs holds",
                            .help = R"x(Usage: bwait -w "condition" [-t minutes]

  -w "condition"   as for bsub -w: done(), ended(), exit(), started(), numdone() and the like,
                   of ids or names, joined by && || !
  -t minutes       give up after this long

It exits with 0 once the condition holds, 1 if the time runs out, and 2 if it never can hold.

Example: bwait -w "ended(12) && done(build)" -t 60
)x",
                            .options = {.supported = "w: t:", .hints = "r:"},
                            .run = runBwait};

}  // namespace ferry
