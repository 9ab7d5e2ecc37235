// Runs many seeds of the simulation, and reports what they covered.
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <mutex>
#include <span>
#include <thread>

#include "tests/simulation/random_run.h"

namespace {

using namespace ferry::sim;  // NOLINT(google-build-using-namespace)

constexpr std::string_view kUsage =
    R"(Usage: ferry_simulate [--first SEED] [--seeds COUNT] [--threads COUNT] [--trace SEED]

Runs federations of 2 to 8 simulated gateways under faults, one for each seed, and checks every
promise after every step. --trace prints all that happens in one seed's run.

Example: ferry_simulate --seeds 100000
)";

struct Totals {
  std::uint64_t seeds = 0;
  std::uint64_t jobs = 0;
  std::uint64_t fewestJobs = UINT64_MAX;
  std::uint64_t fewestFaults = UINT64_MAX;
  Counts sizes;
  Counts faults;
  Counts transitions;
  std::map<std::uint64_t, std::string> failures;

  void add(std::uint64_t seed, const RunOutcome& outcome) {
    if (outcome.violation) {
      failures[seed] = outcome.violation->what();
      return;
    }
    std::uint64_t faultCount = 0;
    for (const auto& [kind, count] : outcome.faults) {
      faults[kind] += count;
      faultCount += count;
    }
    for (const auto& [kind, count] : outcome.transitions) transitions[kind] += count;
    ++sizes[fmt::format("{} gateways", outcome.gateways)];
    ++seeds;
    jobs += outcome.jobs;
    fewestJobs = std::min<std::uint64_t>(fewestJobs, outcome.jobs);
    fewestFaults = std::min(fewestFaults, faultCount);
  }
};

// Without `everything`, only the faults and the lines about the job at issue.
int printTrace(std::uint64_t seed, bool everything) {
  const RunOutcome outcome = runSeed(seed, true);
  const std::string subject = outcome.violation ? outcome.violation->subject : "";
  for (const std::string& line : outcome.trace) {
    const auto has = [&](std::string_view words) { return line.find(words) != std::string::npos; };
    if (everything || (!subject.empty() && has(subject)) || has("FAULT") || has("BOOTS") ||
        has("econcil"))
      fmt::print("{}\n", line);
  }
  fmt::print("Seed {}: {}\n", seed,
             outcome.violation ? outcome.violation->what() : "every promise was kept");
  return outcome.violation ? 1 : 0;
}

// An assertion or a crash ends the process, and must name its seed too.
thread_local std::array<char, 64>
    lastWords{};  // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)
extern "C" void sayLastWords(int signal) {
  [[maybe_unused]] const auto written =
      ::write(STDERR_FILENO, lastWords.data(), std::string_view(lastWords.data()).size());
  std::signal(signal, SIG_DFL);
}

Totals runSeeds(std::uint64_t first, std::uint64_t count, std::uint64_t threadCount) {
  constexpr std::size_t kEnoughFailures = 20;
  Totals totals;
  std::mutex mutex;
  std::atomic<std::uint64_t> next = first;
  std::vector<std::jthread> threads(threadCount);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (std::uint64_t seed = next++; seed < first + count; seed = next++) {
        *fmt::format_to(lastWords.data(), "Seed {} crashed.\n", seed) = '\0';
        const RunOutcome outcome = runSeed(seed, false);
        const std::scoped_lock lock(mutex);
        if (outcome.violation) fmt::print(stderr, "Seed {} fails.\n", seed);
        totals.add(seed, outcome);
        if (totals.failures.size() >= kEnoughFailures) return;
      }
    });
  }
  threads.clear();
  return totals;
}

int report(const Totals& totals) {
  if (!totals.failures.empty()) {
    printTrace(totals.failures.begin()->first, false);
    for (const auto& [seed, what] : totals.failures)
      fmt::print("FAILED: ferry_simulate --trace {}: {}\n", seed, what);
    return 1;
  }
  for (const auto& [title, counts] :
       {std::pair("Runs", &totals.sizes), std::pair("Faults", &totals.faults),
        std::pair("Transitions", &totals.transitions)}) {
    fmt::print("{}\n", title);
    for (const auto& [name, count] : *counts) fmt::print("{:12}  {}\n", count, name);
  }
  fmt::print("{} seeds passed, with {} jobs. Each had at least {} jobs and {} faults.\n",
             totals.seeds, totals.jobs, totals.fewestJobs, totals.fewestFaults);
  return totals.seeds > 0 && totals.fewestJobs >= kLeastJobs && totals.fewestFaults >= kLeastFaults
             ? 0
             : 1;
}

}  // namespace

int main(int argc, char** argv) {
  const std::span arguments(argv, static_cast<std::size_t>(argc));
  std::map<std::string, std::uint64_t> options{{"--first", 1},
                                               {"--seeds", 1000},
                                               {"--threads", std::thread::hardware_concurrency()},
                                               {"--trace", 0}};
  try {
    if (arguments.size() % 2 == 0) throw std::invalid_argument("no value");
    for (std::size_t i = 1; i < arguments.size(); i += 2)
      options.at(arguments[i]) = std::stoull(arguments[i + 1]);
  } catch (const std::logic_error&) {
    fmt::print(stderr, "{}", kUsage);
    return 2;
  }
  for (const int signal : {SIGABRT, SIGSEGV}) std::signal(signal, sayLastWords);
  if (options["--trace"] != 0) return printTrace(options["--trace"], true);
  return report(runSeeds(options["--first"], options["--seeds"], options["--threads"]));
}
