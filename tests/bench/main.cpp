// Measures two real gateways on loopback. docs/performance.md describes the method.
#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <iostream>
#include <span>

#include "gateway/commands/demo_cluster.h"
#include "tests/support/machine.h"

namespace ferry {
namespace {

using demo::Cluster;
using demo::queueSection;

constexpr std::string_view kUsage = R"(Usage: ferry_bench [--check | --tiny]

  --check  exit with 1 if a figure misses its target
  --tiny   a few jobs of each kind, to see that the benchmark works
)";

struct Sizes {
  std::size_t submissions = 3000;
  std::size_t roundTrips = 500;
  std::size_t recalls = 100;
  std::size_t pendingJobs = 50'000;
};

// East and west have one slot each. East's queue `normal` overflows to west; `away` only forwards.
struct Pair {
  explicit Pair(const std::string& westsSetting = "") {
    const std::string target = "SNDJOBS_TO = normal@west";
    east.write("lsb.queues",
               queueSection("normal", {target}) + queueSection("away", {target, "HOSTS = none"}));
    west.write("lsb.queues", queueSection("normal", {"RCVJOBS_FROM = east", westsSetting}));
    east.trust(west);
    west.trust(east);
    for (Cluster* cluster : {&west, &east}) {
      cluster->append("lsf.conf", "LSF_ROOT_USER=Y\n");
      cluster->start();
    }
    east.awaitLink(west);
  }

  // So that every later job pends.
  void fillSlots() const {
    east.output("bsub sleep 3600; bsub sleep 3600");
    awaitJobs("RUN", 2);
  }

  void submit(std::size_t jobs) const {
    constexpr std::size_t kPerShell = 5000;  // Each shell must end within Cluster's patience.
    for (std::size_t done = 0; done < jobs; done += kPerShell) {
      east.output(fmt::format("for n in $(seq {} {}); do bsub echo job $n || exit; done >/dev/null",
                              done + 1, std::min(done + kPerShell, jobs)));
    }
  }

  void awaitJobs(std::string_view state, std::size_t jobs) const {
    const std::string count = fmt::format("bjobs -a -noheader -o stat | grep -c {}", state);
    demo::awaitThat(fmt::format("{} jobs are {}", jobs, state),
                    [&] { return east.run(count).out == fmt::format("{}\n", jobs); });
  }

  [[nodiscard]] double residentBytes() const {
    const std::string status = test::readFile(fmt::format("/proc/{}/status", east.pid()));
    constexpr std::string_view kField = "VmRSS:";
    return 1024 * std::stod(status.substr(status.find(kField) + kField.size()));
  }

  test::Machine machine;
  Cluster west{machine.binDir(), machine.dir().path(), "west", 1};
  Cluster east{machine.binDir(), machine.dir().path(), "east", 1};
};

// Prints figures, and remembers whether they all met their targets.
class Scores {
 public:
  void atLeast(std::string_view what, double figure, double target) {
    add(what, figure, fmt::format("at least {}", target), figure >= target);
  }
  void under(std::string_view what, double figure, double target) {
    add(what, figure, fmt::format("under {}", target), figure < target);
  }
  [[nodiscard]] bool allMet() const { return allMet_; }

 private:
  void add(std::string_view what, double figure, std::string_view target, bool met) {
    std::cout << fmt::format("{:<56}{:>9.1f}   {}{}\n", what, figure, target, met ? "" : ": MISSED")
              << std::flush;
    allMet_ = allMet_ && met;
  }

  bool allMet_ = true;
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

// The sorted lengths, in ms, of the spans whose two ends `date +%s%N` printed.
std::vector<double> spansOf(const std::string& text, std::size_t expected) {
  std::istringstream stamps(text);
  std::vector<double> millis;
  for (std::int64_t from = 0, to = 0; stamps >> from >> to;) {
    millis.push_back(static_cast<double>(to - from) / 1e6);
  }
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
  const std::vector<double> millis = spansOf(stamps, jobs);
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
  const std::vector<double> millis = spansOf(pair.east.output("cat stamps"), jobs);
  scores.under("From a free slot to a recalled job's start, p50, in ms", millis[(jobs - 1) / 2],
               1000);
  scores.under("From a free slot to a recalled job's start, max, in ms", millis.back(), 1000);
}

void measureMemory(std::size_t jobs, Scores& scores) {
  Pair pair;
  pair.fillSlots();
  const double before = pair.residentBytes();
  const auto score = [&](std::string_view when) {
    const double grown = pair.residentBytes() - before;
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
  if (arguments.size() > 1 || !(option.empty() || option == "--check" || option == "--tiny")) {
    std::cerr << kUsage;
    return option == "--help" || option == "-h" ? 0 : 2;
  }
  const Sizes sizes = option == "--tiny" ? Sizes{20, 5, 3, 20} : Sizes{};
  Scores scores;
  measureSubmission(sizes.submissions, scores);
  measureLatency(sizes.roundTrips, scores);
  measureRecall(sizes.recalls, scores);
  measureMemory(sizes.pendingJobs, scores);
  return option == "--check" && !scores.allMet() ? 1 : 0;
}

}  // namespace
}  // namespace ferry

int main(int argc, char** argv) {
  try {
    return ferry::run(std::span(argv, static_cast<std::size_t>(argc)).subspan(1));
  } catch (const std::exception& error) {
    std::cerr << "ferry_bench: " << error.what() << '\n';
    return 1;
  }
}
