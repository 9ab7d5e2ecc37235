// The checks of `ferry doctor` on which peers see users' folders, and on how many jobs cannot be
// forwarded because of their files or credentials.
#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "gateway/commands/doctor/doctor.h"
#include "schema/logic/abilities.h"
#include "schema/wait_reasons.h"

namespace ferry::doctor {
namespace {

Finding judgeSharing(const ClusterStatus& peer) {
  const FolderSharing& folders = peer.folders;
  if (!folders.comparable) {
    return note(fmt::format("{} runs a release that cannot tell whether it sees users' folders, so "
                            "it is sent only jobs that are safe there",
                            peer.name),
                "upgrade it");
  }
  if (folders.stated)
    return sound(
        fmt::format("{} sees users' folders, as SHARED_FS = Y says on both sides", peer.name));
  if (folders.usersUnseen > 0) {
    return note(
        fmt::format("{} does not see the folders of {} of the {} user(s) whose jobs have tried it",
                    peer.name, folders.usersUnseen, folders.usersUnseen + folders.usersSeen),
        "only their portable jobs go there; if the files are the same after all, set "
        "SHARED_FS = Y on both sides");
  }
  if (folders.usersSeen > 0) {
    return sound(fmt::format("{} sees the folders of the {} user(s) whose jobs have tried it",
                             peer.name, folders.usersSeen));
  }
  return sound(
      fmt::format("No job has shown yet whether {} sees users' folders; `ferry doctor --probe` "
                  "tries yours",
                  peer.name));
}

Finding judgeWorkspaces(const ClusterStatus& peer) {
  std::string runtimes;
  for (const ContainerRuntime runtime : peer.runtimes)
    runtimes += fmt::format("{}{}", runtimes.empty() ? "; it runs containers with " : " and ",
                            namesOf(runtime).program);
  if (peer.takesWorkspaces) return sound(fmt::format("{} takes workspaces{}", peer.name, runtimes));
  return note(fmt::format("{} cannot show a copy of a workspace under its path{}, so such jobs go "
                          "there only if it sees their folders{}",
                          peer.name, runtimes.empty() ? "" : " outside a container", runtimes),
              "allow user namespaces on its nodes; if only its gateway's host lacks them, set "
              "WORKSPACES = Y there");
}

}  // namespace

Findings checkSharing(const Overview& overview) {
  const ClusterList& federation = overview.federation;
  Findings findings;
  for (const ClusterStatus& peer : std::span(federation.clusters).subspan(1)) {
    const auto leadsThere = [&](const Flow& flow) {
      return flow.sends && flow.cluster == peer.name;
    };
    if (!peer.up || std::ranges::none_of(federation.flows, leadsThere)) continue;
    findings.push_back(judgeSharing(peer));
    if (peer.folders.comparable && !peer.folders.stated) findings.push_back(judgeWorkspaces(peer));
  }
  if (findings.empty()) return findings;
  const auto jobsWith = [&](std::string_view reason) {
    const auto count = std::ranges::find(overview.waits, reason, &WaitCount::reason);
    return count == overview.waits.end() ? 0 : count->jobs;
  };
  const std::uint64_t byFiles = jobsWith(kWaitForFiles);
  const std::uint64_t byCredentials = jobsWith(kWaitForCredentials);
  std::string text =
      fmt::format("{} waiting job(s) are kept at home by their files, and {} by their credentials",
                  byFiles, byCredentials);
  findings.push_back(
      byFiles + byCredentials == 0
          ? sound(std::move(text))
          : note(std::move(text), "`ferry why JOB` tells a job's user what would let it go"));
  return findings;
}

}  // namespace ferry::doctor
