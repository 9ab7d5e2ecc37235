#include "gateway/web/metrics.h"

#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include "gateway/reports/display.h"

namespace ferry::web {
namespace {

class Gauges {
 public:
  template <class Number>
  void set(const std::string& name, const std::string& help, prometheus::Labels labels,
           Number value) {
    // One byte that is not UTF-8 would fail the whole scrape.
    for (auto& [label, text] : labels) text = printable(text);
    prometheus::BuildGauge().Name(name).Help(help).Register(registry_).Add(labels).Set(
        static_cast<double>(value));
  }

  [[nodiscard]] std::string text() const {
    return prometheus::TextSerializer().Serialize(registry_.Collect());
  }

 private:
  prometheus::Registry registry_;
};

void addCapacity(Gauges& gauges, const ClusterStatus& cluster) {
  const prometheus::Labels labels{{"cluster", cluster.name}};
  gauges.set("ferry_slots", "Slots of a cluster, as last heard.", labels, cluster.slots);
  gauges.set("ferry_free_slots", "Free slots of a cluster; 0 while its link is down.", labels,
             cluster.up ? cluster.freeSlots : 0);
  gauges.set("ferry_drained", "1 if this gateway, or this peer of it, is drained.", labels,
             cluster.drained);
  gauges.set("ferry_hindered", "1 if a cluster's back end does not answer, or this disk is low.",
             labels, cluster.up && !cluster.problem.empty());
}

void addLink(Gauges& gauges, const ClusterStatus& peer) {
  const prometheus::Labels labels{{"peer", peer.name}};
  gauges.set("ferry_link_up", "1 if the link to a peer is up.", labels, peer.up);
  gauges.set("ferry_outbox_messages", "Messages that a peer has not acknowledged.", labels,
             peer.outboxDepth);
  gauges.set("ferry_received_jobs", "A peer's unfinished jobs here.", labels, peer.jobsReceived);
  gauges.set("ferry_clock_ahead_seconds", "How far a peer's clock is ahead of this one.", labels,
             std::chrono::duration<double>(Millis(peer.clockAheadMillis)).count());
}

void addJobs(Gauges& gauges, const JobCount& count) {
  const Tally& jobs = count.jobs;
  for (const auto& [state, number] :
       {std::pair("pending", jobs.pending), std::pair("held", jobs.held),
        std::pair("running", jobs.running), std::pair("suspended", jobs.suspended)}) {
    gauges.set("ferry_jobs", "This cluster's unfinished jobs; no cluster means not placed.",
               {{"state", state}, {"queue", count.queue}, {"cluster", count.cluster}}, number);
  }
}

}  // namespace

Histograms::Histograms() : registry_(std::make_shared<prometheus::Registry>()) {
  const auto add = [&](const std::string& name, const std::string& help,
                       const prometheus::Histogram::BucketBoundaries& seconds) {
    histograms_.push_back(
        &prometheus::BuildHistogram().Name(name).Help(help).Register(*registry_).Add({}, seconds));
  };
  add("ferry_forward_seconds", "From a job's placement at a peer until that peer's answer.",
      {0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60});
  add("ferry_commit_seconds", "One synced write to the store.",
      {0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1, 5});
  add("ferry_backend_seconds", "From handing a job to the back end until it starts.",
      {0.01, 0.05, 0.25, 1, 5, 15, 60, 300, 1800, 7200, 43200});
}

void Histograms::observe(Timed what, std::chrono::duration<double> time) {
  histograms_.at(static_cast<std::size_t>(what))->Observe(time.count());
}

std::string Histograms::text() const {
  return prometheus::TextSerializer().Serialize(registry_->Collect());
}

std::string gaugesText(const Overview& overview) {
  Gauges gauges;
  const std::span<const ClusterStatus> clusters = overview.federation.clusters;
  gauges.set("ferry_info", "The gateway's cluster and release.",
             {{"cluster", clusters.front().name}, {"release", clusters.front().release}}, 1);
  for (const ClusterStatus& cluster : clusters) addCapacity(gauges, cluster);
  for (const ClusterStatus& peer : clusters.subspan(1)) addLink(gauges, peer);
  for (const JobCount& count : overview.jobs) addJobs(gauges, count);
  for (const WaitCount& wait : overview.waits) {
    gauges.set("ferry_waiting_jobs", "Waiting jobs, under each reason that applies.",
               {{"reason", wait.reason}}, wait.jobs);
  }
  for (const LimitRow& row : overview.limits) {
    const prometheus::Labels labels{{"limit", row.name}, {"keyword", row.keyword}};
    gauges.set("ferry_limit_used", "The fullest counter of a limit.", labels, row.used);
    gauges.set("ferry_limit_max", "The cap of that counter.", labels, row.max);
  }
  return gauges.text();
}

}  // namespace ferry::web
