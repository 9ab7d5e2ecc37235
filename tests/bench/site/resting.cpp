// What a full gateway costs while nobody asks for anything, and how soon it is back after a crash.
#include <csignal>
#include <thread>

#include "schema/bounds.h"
#include "tests/bench/site/measurements.h"

namespace ferry::bench {

void measurePeakMemory(const Cluster& cluster, std::string_view when, Scores& scores) {
  scores.under(fmt::format("Peak memory of {} {}, in MiB", cluster.name(), when),
               memoryOf(cluster.pid(), "VmHWM:") / bounds::kMiB, 1024);
}

// The nodes' load still changes, so west has new summaries to send.
void measureIdleCost(Site& site, Scores& scores) {
  const Millis span(site.plan.size(20'000, 100));
  const double seconds = std::chrono::duration<double>(span).count();
  const double east = cpuSecondsOf(site.east.pid());
  const double west = cpuSecondsOf(site.west.pid());
  const double bytes = trafficFrom(site.west).bytes;
  const std::size_t queries = site.slurm.counts().queries;
  std::this_thread::sleep_for(span);
  scores.under("Idle: percent of a core at east",
               100 * (cpuSecondsOf(site.east.pid()) - east) / seconds, 1);
  scores.show("Idle: percent of a core at west",
              100 * (cpuSecondsOf(site.west.pid()) - west) / seconds);
  scores.show("Idle: KiB a second from west",
              (trafficFrom(site.west).bytes - bytes) / bounds::kKiB / seconds);
  scores.show("Idle: queries of Slurm a second",
              static_cast<double>(site.slurm.counts().queries - queries) / seconds);
}

void measureLookups(Site& site, Scores& scores) {
  const auto setInterval = [&](std::string_view interval) {
    site.east.output(fmt::format(
        "sed -i '/^EGROUP_UPDATE_INTERVAL/s/=.*/= {}/' east/lsb.params && badmin reconfig",
        interval));
  };
  setInterval("10s");
  const double before = cpuSecondsOf(site.east.pid());
  const Millis span(site.plan.size(25'000, 10));
  measureOthersWait(
      site, "25 s, with users looked up again after 10", [&] { std::this_thread::sleep_for(span); },
      scores);
  scores.show("Processor time at east meanwhile, in s", cpuSecondsOf(site.east.pid()) - before);
  setInterval("0");
}

void measureRestart(Site& site, Scores& scores) {
  site.east.stop(SIGKILL);
  const double seconds = secondsOf([&] {
    startCapped(site.plan, site.east);
    site.runShortJob();
  });
  scores.under("From a restart after kill -9 until a new job has run at the peer, in s", seconds,
               10);
  measurePeakMemory(site.east, "after the restart", scores);
  // The bystander connects again here, so that no later figure includes that.
  site.bystander->longestWaitDuring([] {});
}

}  // namespace ferry::bench
