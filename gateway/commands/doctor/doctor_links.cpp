// The checks of `ferry doctor` on what the gateway reports about itself and its peers.
#include <fmt/core.h>

#include <algorithm>

#include "gateway/commands/doctor/doctor.h"
#include "gateway/syntax/words.h"

namespace ferry::doctor {
namespace {

// Links work with any skew, but the times of a job's steps would be out of order.
constexpr Seconds kMostSkew{5};

constexpr const char* kMendBackend =
    "bring the cluster's scheduler up, or set BACKEND_BINDIR to the folder of its commands";

std::string remedyForLink(const ClusterStatus& peer, const std::string& refusedKey) {
  if (peer.fault == ClusterFault::ProtocolVersion)
    return "upgrade one version of the protocol at a time; its jobs wait meanwhile";
  if (peer.fault == ClusterFault::Reconciling) return "wait a moment, and look again";
  if (peer.fault == ClusterFault::NoPeerSection)
    return fmt::format("put the section back, or give its jobs up with `ferry abandon {}`",
                       peer.name);
  if (peer.fault == ClusterFault::OurKeyRefused)
    return fmt::format(
        "give {} the KEY that `ferry card` prints here, then run `badmin reconfig` there",
        peer.name);
  std::string compare = fmt::format(
      "compare each side's Peer section with what `ferry card` prints at the other, KEY first{}",
      refusedKey.empty() ? "" : "; lately " + refusedKey);
  if (peer.fault == ClusterFault::WrongPeer) return compare;
  // The key that was refused may belong to anybody, so it is mentioned only as a second
  // possibility.
  if (peer.address.empty())
    return "start its gateway, and check that its ADDRESS for this cluster leads to LISTEN here" +
           (refusedKey.empty() ? "" : "; if it runs, " + compare);
  return fmt::format(
      "start its gateway, and check that it has LISTEN on {} with no firewall between",
      peer.address);
}

std::string remedyForDrops(const ClusterStatus& peer) {
  switch (peer.dropCause.fault) {
    case ClusterFault::Silent:
      return "check the firewalls, NAT and relays between the two hosts, and that the link carries "
             "16 KiB/s; then run `ferry doctor` there";
    case ClusterFault::Stalled:
      return "check this host's load and memory, and the disk of STATE_DIR";
    case ClusterFault::FrameTooLarge:
      return fmt::format(
          "let fewer queues receive from {}, or kill the job that is too large to send", peer.name);
    case ClusterFault::BadFrames:
      return fmt::format("restart the gateway of {}, and report the fault with both logs",
                         peer.name);
    case ClusterFault::DialledTwice:
      return fmt::format("stop the second gateway that has the key of {}", peer.name);
    default:
      return "see whether its gateway keeps restarting, and run `ferry doctor` there";
  }
}

// A restart or a change of key drops a link too, so a few drops are no fault.
void checkDrops(const ClusterStatus& peer, Findings& findings) {
  constexpr std::uint32_t kFlapping = 3;
  const bool flaps = peer.recentDrops >= kFlapping;
  if (!flaps && peer.dropCause.fault < ClusterFault::Silent) return;
  const std::string what =
      fmt::format("The link to {} went down {} time(s) in the last 10 minutes: {}", peer.name,
                  peer.recentDrops, peer.dropCause.words);
  findings.push_back(flaps ? fault(what, remedyForDrops(peer)) : note(what, remedyForDrops(peer)));
}

void checkLivePeer(const ClusterStatus& peer, const ClusterStatus& own, Findings& findings) {
  findings.push_back(sound(fmt::format("The link to {} is up", peer.name)));
  if (!peer.problem.empty())
    findings.push_back(
        fault(fmt::format("At {}, {}", peer.name, peer.problem), "run `ferry doctor` there"));
  if (const auto skew = std::chrono::round<Seconds>(Millis(peer.clockAheadMillis));
      abs(skew) > kMostSkew) {
    findings.push_back(
        fault(fmt::format("The clock of {} is {} s {} this one", peer.name, abs(skew).count(),
                          skew.count() > 0 ? "ahead of" : "behind"),
              "have both hosts follow a time server, as with chrony"));
  }
  if (peer.release != own.release) {
    findings.push_back(note(fmt::format("{} runs release {}, and this gateway {}", peer.name,
                                        peer.release, own.release),
                            "they work together; upgrade the older one when it suits you"));
  }
}

void checkFlow(const Flow& flow, const ClusterList& federation, Findings& findings) {
  if (!flow.sends) return;
  const std::string route = fmt::format("Queue {} has SNDJOBS_TO = {}@{}", flow.localQueue,
                                        flow.remoteQueue, flow.cluster);
  if (std::ranges::count(federation.clusters, flow.cluster, &ClusterStatus::name) == 0) {
    findings.push_back(
        fault(route + ", but that cluster has no Peer section",
              "add what `ferry card` prints there to ferry.conf, then run `badmin reconfig`"));
  } else if (flow.status == FlowStatus::Rejected) {
    findings.push_back(
        fault(route + ", but no such queue there receives from this cluster",
              fmt::format("at {}, give queue {} RCVJOBS_FROM = {}, then run `badmin reconfig`",
                          flow.cluster, flow.remoteQueue, federation.clusters.front().name)));
  } else if (flow.status == FlowStatus::Ok) {
    findings.push_back(sound(route + ", which receives"));
  }
}

}  // namespace

Findings checkGateway(const Overview& overview, std::string_view ownRelease) {
  const ClusterStatus& own = overview.federation.clusters.front();
  Findings findings{
      sound(fmt::format("The gateway of {} answers, and is of release {}", own.name, own.release))};
  if (own.release != ownRelease) {
    findings.push_back(note(fmt::format("This command is of release {}", ownRelease),
                            "after an upgrade, restart the gateway; jobs run on"));
  }
  if (!overview.missingCommands.empty()) {
    findings.push_back(fault(
        "The gateway does not find the back end's " + syntax::join(overview.missingCommands, ", "),
        "install them, or set BACKEND_BINDIR to their folder; then run `badmin reconfig`"));
  }
  if (own.fault == ClusterFault::DiskLow) {
    findings.push_back(fault(own.problem, "free some space there; until then no job is taken"));
  } else if (own.fault == ClusterFault::BackendTooLarge) {
    findings.push_back(fault(own.problem,
                             "remove the partitions or nodes that are not in use, or divide the "
                             "cluster; until then no job is handed to it"));
  } else if (!own.problem.empty()) {
    findings.push_back(fault(fmt::format("At {}, {}", own.name, own.problem), kMendBackend));
  }
  if (!overview.httpProblem.empty()) {
    findings.push_back(fault("HTTP is not served as configured: " + overview.httpProblem,
                             "mend that, then run `badmin reconfig`"));
  }
  if (own.drained) findings.push_back(note("The gateway is drained", "ferry resume"));
  return findings;
}

Findings checkPeers(const Overview& overview) {
  const ClusterList& federation = overview.federation;
  Findings findings;
  for (const ClusterStatus& peer : std::span(federation.clusters).subspan(1)) {
    if (peer.up) {
      checkLivePeer(peer, federation.clusters.front(), findings);
    } else {
      findings.push_back(
          fault(fmt::format("The link to {} is down: {}", peer.name,
                            peer.problem.empty() ? "nothing has been heard from it" : peer.problem),
                remedyForLink(peer, overview.refusedKey)));
    }
    checkDrops(peer, findings);
    if (peer.drainedThere)
      findings.push_back(
          note(fmt::format("{} has drained itself or this cluster, and takes no job", peer.name),
               "run `ferry resume` there"));
    if (peer.drained)
      findings.push_back(
          note(fmt::format("Peer {} is drained", peer.name), "ferry resume " + peer.name));
  }
  for (const Flow& flow : federation.flows) checkFlow(flow, federation, findings);
  return findings;
}

}  // namespace ferry::doctor
