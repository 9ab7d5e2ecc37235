// Implements `ferry status`.
#include <map>

#include "gateway/commands/session.h"
#include "gateway/commands/subcommands.h"
#include "gateway/documents/site_documents.h"
#include "gateway/reports/display.h"
#include "gateway/reports/site_reports.h"

namespace ferry {
namespace {

// The elastic workers of one profile at one cluster.
struct WorkerCount {
  std::string cluster;
  std::string profile;
  std::uint64_t awake = 0;
  std::uint64_t booting = 0;
  std::uint64_t sleeping = 0;
  std::uint64_t down = 0;
  Seconds bootTime{};
};

// Hosts with no profile count only if some of them are asleep or booting.
std::vector<WorkerCount> countWorkers(const HostList& list) {
  std::vector<WorkerCount> rows;
  for (const ClusterHosts& cluster : list.clusters) {
    std::map<std::string, WorkerCount> byProfile;
    for (const HostClass& alike : cluster.hosts) {
      WorkerCount& count =
          byProfile.try_emplace(alike.profile, WorkerCount{cluster.cluster, alike.profile})
              .first->second;
      if (alike.state == HostState::Open) count.awake += alike.hosts;
      if (alike.state == HostState::Booting) count.booting += alike.hosts;
      if (alike.state == HostState::Asleep) count.sleeping += alike.hosts;
      if (alike.state == HostState::Unavailable) count.down += alike.hosts;
      count.bootTime = alike.bootTime;
    }
    for (const auto& [profile, count] : byProfile) {
      if (!profile.empty() || count.sleeping + count.booting > 0) rows.push_back(count);
    }
  }
  return rows;
}

std::string workerTable(const std::vector<WorkerCount>& counts) {
  std::vector<std::vector<std::string>> rows;
  for (const WorkerCount& count : counts) {
    rows.push_back({count.cluster, orDash(count.profile), std::to_string(count.awake),
                    std::to_string(count.booting), std::to_string(count.sleeping),
                    std::to_string(count.down),
                    count.profile.empty() ? "-" : roughDuration(count.bootTime)});
  }
  Table table{.columns = {{"CLUSTER"}, {"PROFILE"}}, .delimiter = "  "};
  table.addNumberColumns({"AWAKE", "BOOTING", "SLEEPING", "DOWN", "BOOT_TIME"});
  return rows.empty() ? "" : '\n' + table.fitted(rows);
}

Json workerJson(const WorkerCount& count) {
  return {{"cluster", printable(count.cluster)},
          {"profile", textOrNull(count.profile)},
          {"awake", count.awake},
          {"booting", count.booting},
          {"sleeping", count.sleeping},
          {"down", count.down},
          {"boot_seconds", nullIfZero(count.bootTime.count())}};
}

}  // namespace

int runStatus(Format format) {
  Session session;
  const ClusterList clusters = session.client.clusters();
  const std::vector<WorkerCount> workers = countWorkers(session.client.hosts());
  if (format == Format::Text) {
    print(statusReport(clusters, wallNow()) + workerTable(workers));
    return 0;
  }
  Json document = clustersJson(clusters, wallNow(), Units::Report);
  for (std::size_t i = 0; i < clusters.clusters.size(); ++i)
    document["clusters"][i]["address"] = textOrNull(clusters.clusters[i].address);
  document["workers"] = listOf(workers, workerJson);
  print(dumped(document));
  return 0;
}

}  // namespace ferry
