// `ferry doctor --probe` submits a real job for each queue and cluster. If the job's line of output
// comes back, then the account, the spool and the runner work on a compute node, and results reach
// the origin.
#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <thread>

#include "gateway/client/job_survey.h"
#include "gateway/commands/doctor/doctor.h"
#include "gateway/reports/job_facts.h"
#include "gateway/syntax/words.h"
#include "platform/host.h"
#include "schema/logic/lsf_words.h"
#include "schema/logic/verdict_words.h"

namespace ferry::doctor {
namespace {

// A local queue, and a cluster for its jobs.
using ProbeRoute = std::pair<std::string, std::string>;

std::set<ProbeRoute> routesOf(Client& client, const ClusterList& federation) {
  std::set<ProbeRoute> routes;
  for (const QueueStatus& queue : client.queues().queues) {
    if (syntax::lowerCase(queue.hosts) != "none")
      routes.emplace(queue.name, federation.clusters.front().name);
  }
  for (const Flow& flow : federation.flows) {
    if (flow.sends) routes.emplace(flow.localQueue, flow.cluster);
  }
  return routes;
}

bool mayPassSoon(const Verdict& verdict) {
  return verdict.obstacle == Obstacle::None || verdict.obstacle == Obstacle::NoSlots ||
         verdict.obstacle == Obstacle::Limit || verdict.obstacle == Obstacle::InTransit;
}

class Probe {
 public:
  Probe(Client& client, ProbeRoute route, bool needsHosts, bool atHome)
      : client_(client), route_(std::move(route)) {
    Submit request{.queues = {route_.first},
                   .name = "ferry-doctor",
                   .clusters = {{route_.second}},
                   .fromHost = shortHostName(),
                   .details = {.command = R"sh(echo "as $(id -un) on host $(uname -n)")sh",
                               // Submitting from the user's home folder makes a peer find out
                               // whether it sees the folders that users work in.
                               .submitDir = atHome ? "/" : likelyHome(),
                               .umask = 077},
                   .environment = std::string("PATH=/usr/bin:/bin") + '\0',
                   .rerun = Rerun::No};
    try {
      job_.id = client_.submit(std::move(request)).id;
    } catch (const RequestFailed& refusal) {
      judgeRefusal(refusal, needsHosts);
    }
  }

  void checkJob(bool lastTime) {
    if (finding) return;
    JobView job;
    client_.forEachJob({.jobs = {job_}, .reach = ListScope::History, .withVerdicts = true},
                       [&](const JobView& seen) { job = seen; });
    if (job.result) return judgeEnd(job);
    // An obstacle that stops the whole queue gives a single verdict, which names the job's own
    // cluster whichever one is being probed.
    const auto verdict = job.verdicts.size() == 1
                             ? job.verdicts.begin()
                             : std::ranges::find(job.verdicts, route_.second, &Verdict::cluster);
    const bool known = verdict != job.verdicts.end();
    if (!lastTime && (!known || mayPassSoon(*verdict))) return;
    client_.control({&job_, 1}, Action::Kill, 0);
    if (!known) {
      finding =
          fault(sentence(fmt::format("has not ended in time, and was {}", stateName(job.state))),
                "allow more time with --wait");
      return;
    }
    const VerdictWords words = wordsOf(*verdict);
    finding = fault(sentence(fmt::format("did not start: {}{}", words.reason,
                                         words.detail.empty() ? "" : "; " + words.detail)),
                    mayPassSoon(*verdict) ? "allow more time with --wait" : words.remedy);
  }

  std::optional<Finding> finding;

 private:
  [[nodiscard]] std::string sentence(std::string_view what) const {
    return fmt::format("A job of queue {} for {} {}", route_.first, route_.second, what);
  }

  // A rule that keeps this user off one route gives only a note. It is a fault if no host fits the
  // job, or if the user is denied permission.
  void judgeRefusal(const RequestFailed& refusal, bool needsHosts) {
    const std::string text = sentence(fmt::format("is refused: {}", refusal.what()));
    if (needsHosts && refusal.failure().cause == FailureCause::NoHostFits) {
      finding = fault(text, fmt::format("at {}, check SLOTS or the queue's BACKEND_QUEUE; here, "
                                        "what the queue asks of hosts",
                                        route_.second));
      return;
    }
    const auto judge = refusal.kind() == FailureKind::PermissionDenied ? fault : note;
    finding = judge(text,
                    "if this user should be able to take this route, change the rule that the "
                    "refusal names; else probe as an ordinary user who may");
  }

  void judgeEnd(const JobView& job) {
    const std::string remedy =
        fmt::format("see `bjobs -l {}`; at {}, compute nodes must see SPOOL_DIR and RUNNER",
                    toString(job_), route_.second);
    if (job.state != JobState::Done) {
      finding = fault(sentence(fmt::format("failed: {}{}", outcomeText(*job.result),
                                           endReasonSuffix(*job.result))),
                      remedy);
      return;
    }
    try {
      const std::string output = client_.peek({job_, Part::Output}).bytes;
      finding = output.starts_with("as ")
                    ? sound(sentence("ran " + std::string(syntax::trim(output))))
                    : fault(sentence("ran, but its output did not come home"), remedy);
    } catch (const RequestFailed& refusal) {
      finding = fault(
          sentence(fmt::format("ran, but its output cannot be read: {}", refusal.what())), remedy);
    }
  }

  Client& client_;
  ProbeRoute route_;
  JobRef job_;
};

}  // namespace

Findings probeRoutes(Client& client, const ClusterList& federation, Seconds patience) {
  std::vector<Probe> probes;
  const ClusterStatus& own = federation.clusters.front();
  // A gateway with no slots exists only to forward, so it is no fault that none of its own hosts
  // fits a job.
  for (const ProbeRoute& route : routesOf(client, federation))
    probes.emplace_back(client, route, route.second != own.name || own.slots > 0,
                        route.second == own.name);
  const SteadyTime deadline = steadyNow() + patience;
  while (
      !std::ranges::all_of(probes, [](const Probe& probe) { return probe.finding.has_value(); })) {
    std::this_thread::sleep_for(Millis(100));
    for (Probe& probe : probes) probe.checkJob(steadyNow() >= deadline);
  }
  Findings findings;
  for (const Probe& probe : probes) findings.push_back(*probe.finding);
  if (std::ranges::count(findings, Finding::Kind::Note, &Finding::kind) == std::ssize(findings))
    findings.push_back(fault("No route took a job, so none is proved", "see the notes above"));
  return findings;
}

}  // namespace ferry::doctor
