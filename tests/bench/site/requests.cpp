// Large requests, and how long they keep another user waiting.
#include <array>

#include "gateway/client/client.h"
#include "platform/reserved_port.h"
#include "schema/bounds.h"
#include "tests/bench/site/acting_as.h"
#include "tests/bench/site/measurements.h"

namespace ferry::bench {
namespace {

// In this order, at east. $JOB waits in the busiest queue, and $HOST is one of west's nodes.
constexpr std::array kSiteRequests{"badmin reconfig",
                                   "sed -i 's/^lab2 (/&ops/' east/lsb.users && badmin reconfig",
                                   "bconf addmember usergroup=lab1 GROUP_MEMBER=ops",
                                   "bconf update limit=lab1_jobs FWD_JOBS=4",
                                   "bconf update queue=normal PRIORITY=35",
                                   "badmin qinact normal && badmin qact normal",
                                   "FERRY_ENVDIR=west badmin reconfig",
                                   "btop $JOB",
                                   "bbot $JOB",
                                   "bmod -W 77 $JOB",
                                   "bswitch long $JOB",
                                   "ferry why $JOB",
                                   "bstop -u user1 0 && bresume -u user1 0",
                                   "bjobs -u all",
                                   "bjobs -p -u lab1",
                                   "bjobs -aps -u dept1 -q normal",
                                   "bqueues -l",
                                   "busers all",
                                   "bugroup -r",
                                   "blimits -fwd",
                                   "bhosts",
                                   "lshosts",
                                   "ferry status",
                                   "bkill $(bsub -m $HOST@west -W 60 true | tr -dc 0-9)",
                                   "! bsub -R 'rusage[mem=9000000]' true"};

// Its lab has reached its limit, so it waits.
std::string submitWaitingJob(Site& site) {
  const ActingAs acting(test::Machine::kCrowdUid + 1);
  Dice dice(site.plan.seed);
  ++site.furtherJobs;
  return connectTo(site.east).submit(serialJob(dice));
}

void showReasons(const Site& site, Scores& scores) {
  Client client({.stateDir = site.east.envDir() + "/state", .retries = 10});
  for (const WaitCount& wait : client.overview().waits) {
    if (wait.jobs > 0)
      scores.show("Jobs with the reason " + wait.reason, static_cast<double>(wait.jobs));
  }
}

// It may take longer than demo::finish() allows.
void runToEnd(const Cluster& cluster, const std::string& line) {
  const auto process = cluster.spawn(fmt::format("({}) >/dev/null", line));
  if (process->wait(-1) != 0)
    throw std::runtime_error(fmt::format("`{}` failed: {}", line, process->errors()));
}

}  // namespace

double measureOthersWait(Site& site, std::string_view what, const std::function<void()>& work,
                         Scores& scores) {
  double seconds = 0;
  const double wait = site.bystander->longestWaitDuring([&] {
    seconds = secondsOf(work);
    site.runShortJob();
  });
  scores.under(fmt::format("Another user's ms during {}", what), wait,
               Bystander::kLongestWaitMillis);
  return seconds;
}

void measureFilling(Site& site, std::size_t jobs, Scores& scores) {
  const auto added = static_cast<double>(jobs - site.backlog.jobs());
  const double seconds = measureOthersWait(
      site, fmt::format("the submissions up to {} jobs", jobs), [&] { site.backlog.growTo(jobs); },
      scores);
  scores.show("Those submissions, a second", added / seconds);
  site.settle();
  scores.show("Jobs that wait in Slurm", static_cast<double>(site.slurm.counts().unfinished));
  showReasons(site, scores);
  measurePeakMemory(site.east, fmt::format("at {} jobs", jobs), scores);
  measurePeakMemory(site.west, "meanwhile", scores);
}

void measureRequests(Site& site, Scores& scores) {
  const std::string variables =
      fmt::format("JOB={} HOST={}", submitWaitingJob(site),
                  site.east.output(shellWord(site.slurm.folder() + "/sinfo") +
                                   " -h -N -p normal -o %N | sed -n 1p"));
  for (const char* line : kSiteRequests) {
    const double seconds = measureOthersWait(
        site, fmt::format("`{}`", line), [&] { runToEnd(site.east, variables + line); }, scores);
    scores.show("  The request itself, in ms", 1000 * seconds);
  }
  site.settle();
  measurePeakMemory(site.east, "after those requests", scores);
}

void measureStatusPage(Site& site, Scores& scores) {
  const ReservedPort port;
  setKey(site.east, "HTTP", port.address());
  site.east.output("badmin reconfig");
  const auto fetchAll = [&] {
    // One answer serves the status for a second, so only the first request shows its cost.
    for (const char* route : {"status", "jobs", "jobs/100", "jobs?name=none"}) {
      const std::string seconds = site.east.output(fmt::format(
          "curl -sf -o /dev/null -w %{{time_total}} http://{}/api/v1/{}", port.address(), route));
      scores.under(fmt::format("The status page's {}, in ms", route), 1000 * std::stod(seconds),
                   2000);
    }
  };
  measureOthersWait(site, "those requests", fetchAll, scores);
}

void measureKillingAll(Site& site, Scores& scores) {
  const std::size_t elements = site.plan.scaled(bounds::kArrayElements, 100);
  const std::string bsub = fmt::format("bsub -H -J 'wide[1-{}]' true", elements);
  const double array =
      measureOthersWait(site, fmt::format("`{}`", bsub), [&] { site.east.output(bsub); }, scores);
  scores.under("  The request itself, in ms", 1000 * array, 50);
  // The array and the bystander's job are left.
  const std::size_t left = elements + 1;
  const auto killAll = [&] {
    runToEnd(site.east, "bkill -u labs 0");
    demo::awaitThat("they have ended", [&] { return unfinishedJobsOf(site.east) == left; });
  };
  scores.show("  The request itself, in s",
              measureOthersWait(site, "`bkill 0` of the whole backlog", killAll, scores));
  site.furtherJobs =
      static_cast<std::int64_t>(left) - static_cast<std::int64_t>(site.backlog.elements());
  site.settle();
  measurePeakMemory(site.east, "after those requests", scores);
}

void measureHistory(Site& site, Scores& scores) {
  const ActingAs acting(kOneJobsUid);
  client::Gateway gateway = connectTo(site.east);
  const std::string id = gateway.submit({.options = {"-H"}, .command = "true"});
  gateway.control({id}, client::Action::Kill);
  gateway.awaitEnd(id);
  Samples millis;
  while (millis.size() < site.plan.size(9, 1)) {
    millis.push_back(1000 * secondsOf([&] {
                       if (site.east.output("exec bjobs -a -noheader -o id") != id + "\n")
                         throw std::runtime_error("bjobs -a did not list just that job");
                     }));
  }
  scores.under(fmt::format("bjobs -a of a user with one job, beside {} ended jobs, in ms",
                           site.backlog.elements()),
               median(millis), 10);
}

}  // namespace ferry::bench
