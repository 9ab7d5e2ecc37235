// Measures two real gateways on loopback. docs/performance.md describes the method.
#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <iostream>
#include <span>

#include "schema/bounds.h"
#include "tests/bench/large_file.h"

namespace ferry::bench {
namespace {

constexpr std::string_view kUsage = R"(Usage: ferry_bench [--check | --tiny | --files]

  --check  exit with 1 if a figure misses its target
  --tiny   a few jobs of each kind, to see that the benchmark works
  --files  only the copying of a large file
)";

struct Sizes {
  std::size_t submissions = 3000;
  std::size_t roundTrips = 500;
  std::size_t recalls = 100;
  std::size_t pendingJobs = 50'000;
  std::uint64_t fileBytes = 2048 * bounds::kMiB;
};

double submissionsPerSecond(const Pair& pair, std::size_t jobs) {
  const auto start = std::chrono::steady_clock::now();
  pair.submit(jobs);
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  return static_cast<double>(jobs) / taken.count();
}

void measureSubmission(std::size_t jobs, Scores& scores) {
  const Pair pair;
  pair.fillSlots();
  scores.atLeast("Submissions a second from one client", submissionsPerSecond(pair, jobs), 300);
  pair.awaitJobs("PEND", jobs);
}

std::vector<double> sortedSpansOf(const std::string& text, std::size_t expected) {
  std::vector<double> millis = spansOf(text);
  if (millis.size() != expected) throw std::runtime_error("not every job left its time");
  std::ranges::sort(millis);
  return millis;
}

void measureLatency(std::size_t jobs, Scores& scores) {
  const Pair pair;
  const std::string stamps = pair.east.output(fmt::format(
      "for n in $(seq {}); do "
      "date +%s%N >>stamps; bsub -K -q away 'date +%s%N >>stamps' >/dev/null 2>&1 || exit; "
      "done; cat stamps",
      jobs));
  const std::vector<double> millis = sortedSpansOf(stamps, jobs);
  for (const std::size_t percent : {50U, 99U}) {
    scores.under(fmt::format("From bsub to a forwarded job's start, p{}, in ms", percent),
                 millis[(jobs * percent + 99) / 100 - 1], 50);
  }
}

// West stays busy, so each job that waits there can start only by coming home.
void measureRecall(std::size_t jobs, Scores& scores) {
  const Pair pair("IMPT_JOBBKLG = infinit");
  pair.east.output(
      "mkfifo gate; bsub 'read go <gate; date +%s%N >>stamps'; bsub -q away sleep 3600");
  pair.awaitJobs("RUN", 2);
  pair.east.output(fmt::format(
      "for n in $(seq {}); do bsub 'date +%s%N >>stamps; date +%s%N >>stamps' || exit; done",
      jobs));
  demo::awaitThat("the jobs wait at west", [&] {
    return pair.west.run("bjobs -noheader -o stat | grep -c PEND").out == fmt::format("{}\n", jobs);
  });
  pair.east.output("echo >gate");
  pair.awaitJobs("DONE", jobs + 1);
  const std::vector<double> millis = sortedSpansOf(pair.east.output("cat stamps"), jobs);
  scores.under("From a free slot to a recalled job's start, p50, in ms", millis[(jobs - 1) / 2],
               1000);
  scores.under("From a free slot to a recalled job's start, max, in ms", millis.back(), 1000);
}

void measureMemory(std::size_t jobs, Scores& scores) {
  Pair pair;
  pair.fillSlots();
  const double before = memoryOf(pair.east.pid(), "VmRSS:");
  const auto score = [&](std::string_view when) {
    const double grown = memoryOf(pair.east.pid(), "VmRSS:") - before;
    scores.under(fmt::format("Bytes for each of {} pending jobs{}", jobs, when),
                 grown / static_cast<double>(jobs), 1024);
    pair.awaitJobs("PEND", jobs);
  };
  pair.submit(jobs);
  score("");
  pair.east.stop(SIGKILL);
  pair.east.start();
  score(", after a restart");
}

int run(std::span<char*> arguments) {
  const std::string_view option = arguments.empty() ? "" : arguments.front();
  if (arguments.size() > 1 ||
      !(option.empty() || option == "--check" || option == "--tiny" || option == "--files")) {
    std::cerr << kUsage;
    return option == "--help" || option == "-h" ? 0 : 2;
  }
  const Sizes sizes = option == "--tiny" ? Sizes{20, 5, 3, 20, 4 * bounds::kMiB} : Sizes{};
  Scores scores;
  if (option != "--files") {
    measureSubmission(sizes.submissions, scores);
    measureLatency(sizes.roundTrips, scores);
    measureRecall(sizes.recalls, scores);
    measureMemory(sizes.pendingJobs, scores);
  }
  measureLargeFile(sizes.fileBytes, scores);
  return option == "--check" && !scores.allMet() ? 1 : 0;
}

}  // namespace
}  // namespace ferry::bench

int main(int argc, char** argv) {
  try {
    return ferry::bench::run(std::span(argv, static_cast<std::size_t>(argc)).subspan(1));
  } catch (const std::exception& error) {
    std::cerr << "ferry_bench: " << error.what() << '\n';
    return 1;
  }
}
