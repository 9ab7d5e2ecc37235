// A quick guard with fixed targets, which needs no Slurm.
#include <algorithm>
#include <csignal>

#include "tests/bench/suites.h"
#include "tests/bench/work.h"

namespace ferry::bench {
namespace {

void measureLatency(std::size_t jobs, Scores& scores) {
  const Pair pair;
  const Samples millis = Target::ferry(pair.machine, pair.east, "away").startDelays(jobs, {});
  for (const std::size_t percent : {50U, 99U}) {
    scores.under(fmt::format("From bsub to a forwarded job's start, p{}, in ms", percent),
                 percentile(millis, percent), 50);
  }
}

// West stays busy, so each job that waits there can start only by coming home.
void measureRecall(std::size_t jobs, Scores& scores) {
  const Pair pair({.westsQueue = "IMPT_JOBBKLG = infinit"});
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
  const Samples millis = spansOf(pair.east.output("cat stamps"));
  if (millis.size() != jobs) throw std::runtime_error("not every job left its time");
  scores.under("From a free slot to a recalled job's start, p50, in ms", median(millis), 1000);
  scores.under("From a free slot to a recalled job's start, max, in ms", std::ranges::max(millis),
               1000);
}

void measureBacklog(std::size_t jobs, Scores& scores) {
  Pair pair;
  pair.fillSlots();
  const double before = memoryOf(pair.east.pid(), "VmRSS:");
  const auto score = [&](std::string_view when) {
    const double grown = memoryOf(pair.east.pid(), "VmRSS:") - before;
    scores.under(fmt::format("Bytes for each of {} pending jobs{}", jobs, when),
                 grown / static_cast<double>(jobs), 1024);
    pair.awaitJobs("PEND", jobs);
  };
  scores.atLeast("Submissions a second from one client",
                 Target::ferry(pair.machine, pair.east, "normal").submitWaiting(jobs, 1), 300);
  score("");
  pair.east.stop(SIGKILL);
  pair.east.start();
  score(", after a restart");
}

}  // namespace

void measureBasics(const Plan& plan, Scores& scores) {
  measureLatency(plan.size(500, 5), scores);
  measureRecall(plan.size(100, 3), scores);
  measureBacklog(plan.size(50'000, 20), scores);
}

}  // namespace ferry::bench
