// `ferry workspace`: makes a folder a workspace, and shows what would travel with its jobs.
#include "platform/files/workspace.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>

#include "gateway/commands/session.h"
#include "gateway/commands/subcommands.h"
#include "gateway/documents/json.h"
#include "gateway/reports/display.h"
#include "platform/fd.h"
#include "platform/hash.h"
#include "platform/host.h"
#include "platform/text.h"

namespace ferry {
namespace {

constexpr std::string_view kNewMarker =
    R"(# This folder is a Ferry workspace. A job submitted in or below it takes it along to
# any cluster, and brings back what it changed.
#
# What the patterns below match is left out. They are written as in .gitignore.
__pycache__/
)";
constexpr std::size_t kPartsShown = 5;

TreeTally measureWorkspace(const std::string& root) {
  const IgnorePatterns patterns(readWorkspacePatterns(root));
  TreeTally tally;
  walkTree(root, rulesForSending(root, patterns),
           [&](FoundEntry&& entry) { return tally.add(entry); });
  return tally;
}

std::string workspaceSizeReport(const std::string& root, const TreeTally& tally) {
  std::string text = fmt::format("{} file(s) and folder(s) would travel, with {}.\n",
                                 tally.total().entries, memorySize(tally.total().bytes));
  std::vector<std::vector<std::string>> rows;
  for (const auto& [name, size] : tally.largest(kPartsShown, &TreeSize::bytes))
    rows.push_back({shortMemorySize(size.bytes), std::to_string(size.entries), name});
  text +=
      '\n' + Table{.columns = {numberColumn("SIZE", 0), numberColumn("ENTRIES", 0), {"LARGEST"}},
                   .delimiter = "  "}
                 .fitted(rows);
  return text + fmt::format("\nThe patterns in {}/{} say what is left out.\n", printable(root),
                            kWorkspaceMarker);
}

std::string whatPeerHolds(const DatasetPlace& place, std::uint64_t bytes) {
  const ClusterStatus& peer = place.cluster;
  if (!peer.up) return "not known, since its link is down";
  if (place.bytes == 0 && place.seesFolders) return "it sees your folders, and needs no copy";
  if (place.bytes == 0 && !peer.takesWorkspaces) {
    return peer.runtimes.empty()
               ? "nothing; it cannot show a copy under this path"
               : "nothing; it can show a copy under this path only in a container";
  }
  if (place.bytes == 0) return "nothing yet";
  return fmt::format("{} of {}, last used {} ago", shortMemorySize(std::min(place.bytes, bytes)),
                     shortMemorySize(bytes), roughDuration(elapsed(place.used, wallNow())));
}

std::string placesReport(const DatasetPlaces& places, std::uint64_t bytes) {
  if (places.peers.empty()) return "\nThis cluster has no peers.\n";
  std::vector<std::vector<std::string>> rows;
  for (const DatasetPlace& place : places.peers) {
    rows.push_back({place.cluster.name,
                    place.bytesPerSecond == 0 ? "-" : shortMemorySize(place.bytesPerSecond) + "/s",
                    whatPeerHolds(place, bytes)});
  }
  return '\n' +
         Table{.columns = {{"CLUSTER"}, {"SPEED"}, {"HOLDS"}}, .delimiter = "  "}.fitted(rows);
}

Json workspaceJson(const std::string& root, const TreeTally& tally, const DatasetPlaces& places) {
  const auto partJson = [](const std::pair<std::string, TreeSize>& part) -> Json {
    return {{"name", printable(part.first)},
            {"bytes", part.second.bytes},
            {"entries", part.second.entries}};
  };
  const auto placeJson = [&](const DatasetPlace& place) -> Json {
    return {{"name", printable(place.cluster.name)},
            {"up", place.cluster.up},
            {"sees_folders", place.seesFolders},
            {"takes_workspaces", place.cluster.takesWorkspaces},
            {"bytes", std::min(place.bytes, tally.total().bytes)},
            {"used", timeOrNull(place.used, Units::Report)},
            {"bytes_per_second", nullIfZero(place.bytesPerSecond)}};
  };
  return {{"root", printable(root)},
          {"bytes", tally.total().bytes},
          {"entries", tally.total().entries},
          {"largest", listOf(tally.largest(kPartsShown, &TreeSize::bytes), partJson)},
          {"clusters", listOf(places.peers, placeJson)}};
}

void requireWithinBounds(const TreeTally& tally) {
  if (const std::string excess = tally.excess(); !excess.empty())
    throw std::runtime_error(
        fmt::format("The workspace {}. Its jobs are refused until more is left out", excess));
}

}  // namespace

int runWorkspaceInit(const std::string& folder) {
  std::error_code error;
  const std::string root = std::filesystem::canonical(folder, error);
  if (error) throw std::system_error(error, folder);
  if (root == "/") throw std::runtime_error("The root folder cannot be a workspace");
  const std::string marker = fmt::format("{}/{}", root, kWorkspaceMarker);
  const Fd file(::open(marker.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE));
  if (!file && errno != EEXIST) throwErrno(marker);
  if (file) writeAll(file.get(), kNewMarker);
  if (findWorkspace(root).value_or(Workspace()).root != root)
    throw std::runtime_error(
        marker + " does not count, since it is another user's or is not a file; remove it first");
  print(printable(root) + (file ? " is now a workspace. Jobs submitted in it take it along.\n"
                                : " is a workspace already.\n"));
  const TreeTally tally = measureWorkspace(root);
  print(workspaceSizeReport(root, tally));
  requireWithinBounds(tally);
  return 0;
}

int runWorkspaceStatus(const std::string& folder, Format format) {
  const std::optional<Workspace> workspace = findWorkspace(std::filesystem::absolute(folder));
  if (!workspace) {
    throw std::runtime_error(fmt::format("{} is in no workspace; `ferry workspace init` makes one",
                                         folder == "." ? "This folder" : folder));
  }
  const TreeTally tally = measureWorkspace(workspace->root);
  if (format == Format::Text) {
    print(fmt::format("The workspace is {}.\n{}", printable(workspace->root),
                      workspaceSizeReport(workspace->root, tally)));
  }
  requireWithinBounds(tally);
  const auto places =
      clientWithoutRetries().ask<DatasetPlaces>(LocateDataset{digestOf(workspace->root)});
  print(format == Format::Text ? placesReport(places, tally.total().bytes)
                               : dumped(workspaceJson(workspace->root, tally, places)));
  return 0;
}

}  // namespace ferry
