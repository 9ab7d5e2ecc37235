#include "gateway/commands/admin/control_commands.h"

#include <fmt/core.h>

#include <array>
#include <thread>

#include "gateway/commands/session.h"
#include "gateway/reports/display.h"

namespace ferry {
namespace {

bool meansGateway(const Overview& overview, const std::string& peer) {
  return peer.empty() || peer == overview.federation.clusters.front().name;
}

std::string drainedName(const Overview& overview, const std::string& peer) {
  return meansGateway(overview, peer) ? "The gateway" : fmt::format("Peer <{}>", printable(peer));
}

struct Outstanding {
  std::uint64_t jobs = 0;      // Our jobs that are placed there, and its jobs that are here.
  std::uint64_t messages = 0;  // Unacknowledged messages, such as the results of jobs.
};

Outstanding outstandingOf(const Overview& overview, const std::string& peer) {
  const auto concerns = [&](const std::string& cluster) {
    return !cluster.empty() && (meansGateway(overview, peer) || cluster == peer);
  };
  Outstanding outstanding;
  for (const auto& [queue, cluster, jobs] : overview.jobs) {
    if (concerns(cluster)) outstanding.jobs += jobs.total();
  }
  for (const ClusterStatus& cluster : overview.federation.clusters) {
    if (!concerns(cluster.name)) continue;
    outstanding.jobs += cluster.jobsReceived + cluster.jobsUncollected;
    outstanding.messages += cluster.outboxDepth;
  }
  return outstanding;
}

int runDrain(const std::string& peer, bool waits) {
  Session session;
  const Overview overview = session.client.drain({peer});
  Outstanding outstanding = outstandingOf(overview, peer);
  print(fmt::format("{} is drained. {} job(s) have yet to end or come back.\n",
                    drainedName(overview, peer), outstanding.jobs));
  if (!waits) return 0;
  while (outstanding.jobs + outstanding.messages > 0) {
    std::this_thread::sleep_for(Millis(500));
    outstanding = outstandingOf(session.client.overview(), peer);
  }
  print("None is left.\n");
  return 0;
}

int runResume(const std::string& peer, bool /*flag*/) {
  const Overview overview = Session().client.drain({.peer = peer, .resumes = true});
  print(fmt::format("{} is resumed.\n", drainedName(overview, peer)));
  for (const ClusterStatus& cluster : overview.federation.clusters) {
    if (cluster.drained)
      print(fmt::format("{} is still drained.\n", drainedName(overview, cluster.name)));
  }
  return 0;
}

int runAbandon(const std::string& peer, bool /*flag*/) {
  const Abandoned outcome = Session().client.ask<Abandoned>(Abandon{peer});
  print(fmt::format(R"(Gave up on cluster <{}>.
  {} job(s) sent there have ended here: as lost, unless their result was known.
  {} job(s) sent there wait here to run again.
  {} job(s) of its own that waited here will not start.
Whatever it still runs of the jobs sent there is killed only when its link comes back.
If it is gone for good, remove its Peer section from ferry.conf. If jobs of its own still run here,
give this command again once they have ended.
)",
                    printable(peer), outcome.ended, outcome.requeued, outcome.givenBack));
  return 0;
}

constexpr std::array kControlCommands{
    ControlCommand{.name = "drain",
                   .summary = "Start no more jobs, or exchange no more with one peer",
                   .example = "ferry drain --wait west",
                   .operand = "PEER",
                   .operandHelp = "Leave it out for the whole gateway",
                   .flag = "--wait",
                   .flagHelp = "Return once the jobs that had started have ended",
                   .run = runDrain},
    ControlCommand{.name = "resume",
                   .summary = "Undo `ferry drain`",
                   .example = "ferry resume west",
                   .operand = "PEER",
                   .operandHelp = "Leave it out for the whole gateway",
                   .run = runResume},
    ControlCommand{.name = "abandon",
                   .summary = "Give up on a peer whose link is down, and on the jobs there",
                   .example = "ferry abandon west",
                   .operand = "PEER",
                   .operandHelp = "Its jobs end as lost, or run again if they are rerunnable",
                   .needsOperand = true,
                   .run = runAbandon},
};

}  // namespace

std::span<const ControlCommand> controlCommands() { return kControlCommands; }

}  // namespace ferry
