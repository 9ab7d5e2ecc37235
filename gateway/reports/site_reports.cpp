#include "gateway/reports/site_reports.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "gateway/reports/display.h"
#include "gateway/reports/priority_reports.h"
#include "gateway/syntax/words.h"

namespace ferry {
namespace {

using Cells = std::vector<std::string>;
using std::to_string;

std::string statusText(const QueueStatus& queue) {
  return fmt::format("{}:{}", queue.closed ? "Closed" : "Open",
                     queue.inactive ? "Inact" : "Active");
}

std::string limitText(std::int64_t limit) { return limit < 0 ? "-" : to_string(limit); }

// As in LSF, a held job counts as pending.
std::string pendingText(const Tally& tally) { return to_string(tally.pending + tally.held); }

std::vector<Column> queueColumns() {
  return {numberColumn("PRIO", 4),  {"STATUS", 14},          numberColumn("MAX", 4),
          numberColumn("JL/U", 4),  numberColumn("JL/P", 4), numberColumn("JL/H", 4),
          numberColumn("NJOBS", 5), numberColumn("PEND", 5), numberColumn("RUN", 5),
          numberColumn("SUSP", 5)};
}

Cells queueCells(const QueueStatus& queue) {
  return {fmt::format("{:>3} ", queue.priority),
          statusText(queue),
          limitText(queue.maxSlots),
          limitText(queue.maxSlotsPerUser),
          "-",
          "-",
          to_string(queue.tally.total()),
          pendingText(queue.tally),
          to_string(queue.tally.running),
          to_string(queue.tally.suspended)};
}

std::string settingLine(std::string_view key, std::string_view value) {
  return value.empty() ? "" : fmt::format("{}: {}\n", key, printable(value));
}

std::string queueParagraph(const QueueStatus& queue) {
  const Table table{queueColumns()};
  std::string resourceLines;
  for (const auto& [name, value] : queue.settings)
    resourceLines += settingLine(printable(name), value);
  return fmt::format(
             "\nQUEUE: {}\n  -- {}{}\n\nPARAMETERS/STATISTICS\n{}{}\n", printable(queue.name),
             queue.description.empty() ? "No description provided." : printable(queue.description),
             queue.isDefault ? "  This is the default queue." : "", table.header(),
             table.row(queueCells(queue))) +
         settingLine("USERS", queue.users.empty() ? "all" : queue.users) +
         settingLine("HOSTS", queue.hosts.empty() ? "all" : queue.hosts) +
         settingLine("SNDJOBS_TO", queue.sendJobsTo) +
         settingLine("RCVJOBS_FROM", queue.receiveJobsFrom) +
         settingLine("FWD_USERS", queue.forwardUsers) +
         settingLine("IMPT_JOBBKLG", queue.jobBacklog) +
         settingLine("IMPT_TASKBKLG", queue.taskBacklog) + resourceLines + shareTables(queue);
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

std::string queueTable(std::span<const QueueStatus> queues, bool wide) {
  Table table{queueColumns(), wide};
  table.columns.insert(table.columns.begin(), {"QUEUE_NAME", 15, Overflow::KeepHead});
  std::string text = table.header();
  for (const QueueStatus& queue : queues) {
    Cells cells = queueCells(queue);
    cells.insert(cells.begin(), queue.name);
    text += table.row(cells);
  }
  return text;
}

std::string queueDetails(std::span<const QueueStatus> queues) {
  return paragraphsOf(queues, queueParagraph);
}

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

std::string userTable(std::span<const UserStatus> users, bool wide) {
  Table table{{{"USER/GROUP", 17}}};
  table.addNumberColumns({"JL/P", "MAX", "NJOBS", "PEND", "RUN", "SSUSP", "USUSP", "RSV"}, 6);
  if (wide) table.columns.push_back(numberColumn("MPEND", 6));
  // The column appears only if some user has a priority, so that elsewhere scripts see the columns
  // that they know.
  const bool ranked = std::ranges::any_of(users, &UserStatus::priority);
  if (ranked) table.columns.push_back(numberColumn("PRIORITY", 8));
  std::string text = table.header();
  for (const UserStatus& user : users) {
    Cells cells{user.name,
                "-",
                limitText(user.maxSlots),
                to_string(user.tally.total()),
                pendingText(user.tally),
                to_string(user.tally.running),
                "0",
                to_string(user.tally.suspended),
                "0"};
    if (wide) cells.push_back(limitText(user.maxPendingJobs));
    if (ranked) cells.push_back(to_string(user.priority));
    text += table.row(cells);
  }
  return text;
}

std::string groupTable(std::span<const GroupStatus> groups, bool expanded) {
  const bool ranked = std::ranges::any_of(groups, &GroupStatus::priority);
  Table table{{{"GROUP_NAME", 13}, {"USERS", 25}, {"GROUP_ADMIN", ranked ? 15U : 0U}}};
  if (ranked) table.columns.push_back(numberColumn("PRIORITY", 8));
  std::string text = table.header();
  for (const GroupStatus& group : groups) {
    const std::string members = syntax::join(expanded ? group.users : group.members, " ");
    Cells cells{group.name, orDash(members), fmt::format("( {} )", orDash(group.admins))};
    if (ranked) cells.push_back(to_string(group.priority));
    text += table.row(cells);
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
