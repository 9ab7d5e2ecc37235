// Output and files over links of limited speed, and a connection that goes silent.
#include <fmt/core.h>

#include "schema/bounds.h"
#include "tests/bench/rig.h"
#include "tests/bench/suites.h"

namespace ferry::bench {
namespace {

PairSettings farWest() { return {.westsSlots = 32, .oneWayDelay = Millis(20)}; }

struct LinkLoad {
  std::size_t kibPerSecond = 0;
  std::size_t transfers = 0;
  bool outwards = false;  // Input files go to the executor. Otherwise output comes home.
};

void measureLoad(const LinkLoad& load, std::size_t seconds, Scores& scores) {
  Pair pair(farWest());
  const std::size_t speed = load.kibPerSecond * bounds::kKiB;
  const std::size_t bytes = speed * seconds / load.transfers;
  pair.east.output(
      fmt::format("head -c {} /dev/urandom > data; bsub -q away 'echo begins; sleep 3600'", bytes));
  pair.awaitJobs("RUN", 1);
  pair.relay->limit(speed);
  const std::size_t idle = pair.relay->bytesCarried();
  double killSeconds = 0;
  const double allSeconds = secondsOf([&] {
    pair.east.output(
        fmt::format("env -i FERRY_ENVDIR=$FERRY_ENVDIR PATH=$PATH bsub -q away -J 'load[1-{}]' {}",
                    load.transfers, load.outwards ? "-f 'data > in' true" : "cat $PWD/data"));
    demo::awaitThat("the link is busy",
                    [&] { return pair.relay->bytesCarried() > idle + speed * seconds / 3; });
    killSeconds = secondsOf([&] {
      pair.east.output("bkill 1");
      pair.awaitJobs("EXIT", 1);
    });
    pair.awaitJobs("DONE", load.transfers);
  });
  const std::string what = fmt::format("{} KiB/s, {} of {}", load.kibPerSecond, load.transfers,
                                       load.outwards ? "input" : "output");
  scores.atLeast(
      what + ": percent of the link",
      100 * static_cast<double>(bytes * load.transfers) / allSeconds / static_cast<double>(speed),
      80);
  scores.under(what + ": from bkill to EXIT, in s", killSeconds, 5);
  scores.under(
      what + ": drops of the link",
      std::stod(pair.east.output("cat east/ferryd.log west/ferryd.log | grep 'is down' | wc -l")),
      1);
}

void measureSilence(Scores& scores) {
  Pair pair(farWest());
  const std::size_t before = pair.relay->connectionsAccepted();
  pair.relay->silence();
  scores.under("From silence to a new connection, in s", secondsOf([&] {
                 demo::awaitThat("east dials again",
                                 [&] { return pair.relay->connectionsAccepted() > before; });
               }),
               20);
}

}  // namespace

void measureSlowLink(const Plan& plan, Scores& scores) {
  constexpr std::size_t kSeconds = 45;
  if (plan.tiny) return measureLoad({256, 2, true}, 1, scores);
  for (const std::size_t speed : {16U, 256U}) {
    for (const std::size_t transfers : {1U, 24U}) {
      for (const bool outwards : {false, true})
        measureLoad({speed, transfers, outwards}, kSeconds, scores);
    }
  }
  measureSilence(scores);
}

}  // namespace ferry::bench
