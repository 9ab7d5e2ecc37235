// Many gateways, and two that are far apart.
#include <algorithm>
#include <deque>
#include <thread>

#include "tests/bench/library.h"
#include "tests/bench/suites.h"
#include "tests/bench/work.h"
#include "tests/simulation/workload.h"

namespace ferry::bench {
namespace {

// What the first gateway has sent to its peers, and the processor time that those have used.
struct Cost {
  double segments = 0;
  double bytes = 0;
  double peersSeconds = 0;
};

class Mesh {
 public:
  explicit Mesh(std::size_t size) {
    std::vector<std::string> cards;
    for (std::size_t i = 0; i < size; ++i) {
      cards.push_back(
          clusters_.emplace_back(machine_.binDir(), machine_.dir().path(), fmt::format("c{}", i), 8)
              .card());
    }
    for (Cluster& cluster : clusters_) {
      std::string targets;
      for (std::size_t i = 0; i < size; ++i) {
        if (&clusters_[i] == &cluster) continue;
        cluster.append("ferry.conf", cards[i]);
        targets += " normal@" + clusters_[i].name();
      }
      cluster.write(
          "lsb.queues",
          queueSection("normal", {"RCVJOBS_FROM = allclusters"}) +
              (size == 1 ? "" : queueSection("away", {"SNDJOBS_TO =" + targets, "HOSTS = none"})));
      cluster.append("lsf.conf", "LSF_ROOT_USER=Y\n");
      cluster.start();
    }
    for (const Cluster& cluster : clusters_) {
      demo::awaitThat(cluster.name() + " knows every peer", [&] {
        return std::ranges::all_of(
            statusOf(cluster), [](const ClusterStatus& peer) { return peer.up && peer.slots > 0; });
      });
    }
  }

  [[nodiscard]] Target first(const std::string& queue) const {
    return Target::ferry(machine_, clusters_.front(), queue);
  }

  // For each second of `work`.
  Cost costOf(const std::function<void()>& work) const {
    const Cost before = total();
    const double seconds = secondsOf(work);
    const Cost after = total();
    return {(after.segments - before.segments) / seconds, (after.bytes - before.bytes) / seconds,
            (after.peersSeconds - before.peersSeconds) / seconds};
  }

 private:
  [[nodiscard]] Cost total() const {
    const Traffic sent = trafficFrom(clusters_.front());
    Cost cost{sent.segments, sent.bytes};
    for (std::size_t i = 1; i < clusters_.size(); ++i)
      cost.peersSeconds += cpuSecondsOf(clusters_[i].pid());
    return cost;
  }

  test::Machine machine_;
  std::deque<Cluster> clusters_;
};

void report(const Cost& cost, std::string_view when, std::size_t peers, Scores& scores) {
  // About 500 summaries, whatever the load, and a heartbeat for each peer.
  scores.under(fmt::format("{}: TCP segments a second from one gateway", when), cost.segments, 600);
  scores.show(fmt::format("{}: KiB a second from it", when), cost.bytes / 1024);
  scores.show(fmt::format("{}: percent of a core at each peer", when),
              100 * cost.peersSeconds / static_cast<double>(peers));
}

}  // namespace

void measureMesh(const Plan& plan, Scores& scores) {
  const std::size_t size = plan.size(32, 3);
  const std::size_t jobs = plan.size(3000, 8);
  scores.show("Trivial jobs a second on a gateway with no peer",
              Mesh(1).first("normal").throughput(jobs));
  const Mesh mesh(size);
  report(mesh.costOf([&] { std::this_thread::sleep_for(Seconds(plan.size(10, 1))); }),
         fmt::format("An idle mesh of {}", size), size - 1, scores);
  double perSecond = 0;
  const Cost busy = mesh.costOf([&] { perSecond = mesh.first("normal").throughput(jobs); });
  scores.show("Trivial jobs a second on one gateway of the mesh", perSecond);
  report(busy, "Meanwhile", size - 1, scores);
  scores.show("The same, forwarded all over the mesh", mesh.first("away").throughput(jobs));
}

void measureFarLink(const Plan& plan, Scores& scores) {
  constexpr Millis kRoundTrip{100};
  Samples starts;
  Samples rates;
  for (const Millis oneWay : {Millis(0), kRoundTrip / 2}) {
    const Pair pair({.westsSlots = 256, .oneWayDelay = oneWay});
    const Target away = Target::ferry(pair.machine, pair.east, "away");
    starts.push_back(median(away.startDelays(plan.size(100, 2), Millis(50))));
    rates.push_back(away.throughput(plan.size(5000, 8)));
    const std::string link = fmt::format("With {} ms of round trip added", 2 * oneWay.count());
    scores.show(link + ": a forwarded start, p50, in ms", starts.back());
    scores.show(link + ": trivial jobs a second", rates.back());
  }
  scores.under("What the distance adds to a start, in ms", starts[1] - starts[0],
               kRoundTrip.count());
  scores.atLeast("What it leaves of the throughput", rates[1] / rates[0], 0.8);
}

void measureSimulatedMesh(const Plan& plan, Scores& scores) {
  constexpr Seconds kSpan{5};
  for (const std::size_t size : {plan.size(32, 4), plan.size(256, 8)}) {
    const sim::Workload workload = sim::wideWorkload(static_cast<std::uint32_t>(size), kSpan, 10);
    const sim::Played played = sim::playOnFerry(workload, {.forwards = true});
    Samples waits;
    for (std::size_t i = 0; i < played.starts.size(); ++i)
      waits.push_back(static_cast<double>((played.starts[i] - workload.jobs[i].at).count()));
    const double gatewaySeconds =
        static_cast<double>(size) * std::chrono::duration<double>(workload.jobs.back().at).count();
    const auto show = [&](std::string_view what, double figure) {
      scores.show(fmt::format("{} simulated clusters: {}", size, what), figure);
    };
    show("summaries a second from each",
         static_cast<double>(played.traffic.summaries) / gatewaySeconds);
    show("KiB a second of those",
         static_cast<double>(played.traffic.summaryBytes) / 1024 / gatewaySeconds);
    show("all frames a second from each",
         static_cast<double>(played.traffic.frames) / gatewaySeconds);
    show("percent of a core for each", 100 * played.computing.count() / gatewaySeconds);
    show("wait, p50, in ms", median(waits));
    show("wait, p99, in ms", percentile(waits, 99));
  }
}

}  // namespace ferry::bench
