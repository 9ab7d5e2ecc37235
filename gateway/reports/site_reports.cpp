#include "gateway/reports/site_reports.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "gateway/reports/display.h"

namespace ferry {
namespace {

using Cells = std::vector<std::string>;
using std::to_string;

std::string settingLine(std::string_view key, std::string_view value) {
  return value.empty() ? "" : fmt::format("{}: {}\n", key, printable(value));
}

std::string flowStatusText(const Flow& flow) {
  if (flow.status != FlowStatus::Ok && flow.status != FlowStatus::Rejected) return "disc";
  return flow.status == FlowStatus::Ok && !flow.drained ? "ok" : "reject";
}

std::string staleLine(const ClusterStatus& peer) {
  const std::uint64_t jobs = peer.jobsRunning + peer.jobsWaiting;
  if (peer.up || jobs == 0) return "";
  return fmt::format("\nThe state of {} job(s) at cluster <{}> is stale{}.\n", jobs,
                     printable(peer.name),
                     peer.since == WallTime() ? "" : " since " + longTime(peer.since));
}

std::string linkText(const ClusterStatus& peer, WallTime now) {
  if (peer.since == WallTime()) return peer.up ? "up" : "down";
  return fmt::format("{} {}", peer.up ? "up" : "down", roughDuration(elapsed(peer.since, now)));
}

Cells statusCells(const ClusterStatus& cluster, bool own, WallTime now) {
  const bool described = own || !cluster.host.empty();
  return {cluster.name,
          own ? "local" : linkText(cluster, now),
          cluster.address.empty() && !own ? "(dials in)" : orDash(cluster.address),
          described ? to_string(cluster.slots) : "-",
          own || (described && cluster.up) ? to_string(cluster.freeSlots) : "-",
          to_string(cluster.jobsWaiting),
          to_string(cluster.jobsRunning),
          own ? "-" : to_string(cluster.jobsReceived),
          own ? "-" : to_string(cluster.outboxDepth)};
}

}  // namespace

std::string flowTable(const ClusterList& list) {
  const Table table{
      {{"LOCAL_QUEUE", 15}, {"JOB_FLOW", 10}, {"REMOTE", 10}, {"CLUSTER", 10}, {"STATUS"}}};
  std::string text = "[Job Forwarding Information ]\n" + table.header();
  for (const Flow& flow : list.flows) {
    text += table.row({flow.localQueue, flow.sends ? "send" : "recv", orDash(flow.remoteQueue),
                       flow.cluster, flowStatusText(flow)});
  }
  for (const ClusterStatus& peer : std::span(list.clusters).subspan(1)) text += staleLine(peer);
  return text;
}

std::string clusterTable(std::span<const ClusterStatus> clusters, bool wide) {
  const Table table{{{"CLUSTER_NAME", 14},
                     {"STATUS", 8},
                     {"MASTER_HOST", 18, Overflow::KeepHead},
                     {"ADMIN", 12, Overflow::KeepHead, true},
                     numberColumn("HOSTS", 8),
                     numberColumn("SERVERS", 8)},
                    wide};
  std::string text = table.header();
  for (const ClusterStatus& cluster : clusters) {
    const std::string hosts = cluster.host.empty() ? "-" : to_string(cluster.hosts);
    text += table.row({cluster.name, cluster.up ? "ok" : "unavail", orDash(cluster.host),
                       orDash(cluster.admin), hosts, hosts});
  }
  return text;
}

std::string settingsReport(std::vector<Setting> settings, WallTime now, std::string_view daemon) {
  // Empty values are left out, because programs split each line at " = " and would not find the
  // last space.
  std::map<std::string, std::string> byName;
  for (Setting& setting : settings) {
    if (!setting.value.empty()) byName.emplace(std::move(setting.name), std::move(setting.value));
  }
  std::string text = fmt::format("{} configuration at {}\n", daemon, longTime(now));
  for (const auto& [name, value] : byName) {
    text += fmt::format("        {} = {}\n", printable(name), printable(value));
  }
  return text;
}

std::string statusReport(const ClusterList& list, WallTime now) {
  Table table{.columns = {{"CLUSTER"}, {"LINK"}, {"ADDRESS"}}, .delimiter = "  "};
  table.addNumberColumns({"SLOTS", "FREE", "WAITING", "RUNNING", "RECEIVED", "OUTBOX"});
  std::vector<Cells> rows;
  std::string problems;
  for (const ClusterStatus& cluster : list.clusters) {
    rows.push_back(statusCells(cluster, rows.empty(), now));
    problems += settingLine(printable(cluster.name), cluster.problem);
    if (cluster.drainedThere)
      problems += settingLine(printable(cluster.name),
                              "drained by its own administrator, until `ferry resume` there");
    if (cluster.drained) {
      problems +=
          settingLine(cluster.name, fmt::format("drained, until `ferry resume{}`",
                                                rows.size() == 1 ? "" : " " + cluster.name));
    }
  }
  for (const Flow& flow : list.flows) {
    if (flow.status != FlowStatus::Rejected || !flow.sends) continue;
    problems += settingLine(
        printable(flow.cluster),
        fmt::format("its queue {} does not receive the jobs of queue {}; see RCVJOBS_FROM there",
                    flow.remoteQueue, flow.localQueue));
  }
  return table.fitted(rows) + (problems.empty() ? "" : '\n' + problems);
}

}  // namespace ferry
