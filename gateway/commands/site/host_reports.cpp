#include "gateway/commands/site/host_reports.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "gateway/reports/display.h"
#include "gateway/syntax/words.h"
#include "schema/bounds.h"
#include "schema/logic/host_list.h"

namespace ferry {
namespace {

using Cells = std::vector<std::string>;
using std::to_string;

// Ferry does not scale limits by a host's speed, so every host has the same CPU factor.
constexpr const char* kCpuFactor = "1.0";

void addCluster(std::vector<ListedHost>& hosts, const ClusterHosts& cluster, bool remote) {
  const std::size_t first = hosts.size();
  for (const HostClass& alike : cluster.hosts) {
    const std::size_t room = bounds::kHosts - (hosts.size() - first);
    if (room == 0) break;
    std::vector<std::string> names = expandHostList(alike.names);
    names.resize(std::min<std::size_t>(alike.hosts, room));
    for (std::string& name : names) hosts.push_back({std::move(name), &alike, &cluster, remote});
  }
  std::ranges::sort(std::span(hosts).subspan(first), isEarlierHost, &ListedHost::name);
}

bool isSameName(std::string_view a, std::string_view b) {
  return a.size() == b.size() && syntax::upperCase(a) == syntax::upperCase(b);
}

std::string shownName(const ListedHost& host) {
  return orDash(host.name) + (host.remote ? '@' + host.cluster->cluster : "");
}

// Returns the indexes in `hosts` of the hosts that `word` names. A local host hides remote ones of
// the same name.
std::vector<std::size_t> findHosts(std::span<const ListedHost> hosts, std::string_view word) {
  const std::string_view name = syntax::takeUntil(word, '@');
  std::vector<std::size_t> found;
  for (std::size_t i = 0; i < hosts.size() && !name.empty(); ++i) {
    if (!isSameName(hosts[i].name, name)) continue;
    if (!word.empty() && !isSameName(hosts[i].cluster->cluster, word)) continue;
    found.push_back(i);
    if (!hosts[i].remote) break;
  }
  return found;
}

HostState stateOf(const ListedHost& host) {
  return host.cluster->problem.empty() ? host.figures->state : HostState::Unavailable;
}

std::string statusText(const ListedHost& host, bool withCause) {
  const HostState state = stateOf(host);
  if (state == HostState::Unavailable) return "unavail";
  if (state == HostState::Asleep || state == HostState::Booting ||
      (state == HostState::Open && host.figures->freeSlots > 0)) {
    return "ok";
  }
  if (!withCause) return "closed";
  return state == HostState::Closed ? "closed_Adm" : "closed_Full";
}

template <class Number>
Number taken(Number all, Number free) {
  return all - std::min(all, free);
}

// A host that is closed or unreachable reports no free slots whatever runs there, so its use is
// unknown.
std::string usedSlotsText(const ListedHost& host) {
  if (stateOf(host) == HostState::Asleep) return "0";
  if (stateOf(host) != HostState::Open) return "-";
  return to_string(taken(host.figures->slots, host.figures->freeSlots));
}

// Formats a size as in `15.3G`.
std::string compactSize(std::uint64_t bytes) {
  if (bytes == 0) return "0M";
  std::string text = shortMemorySize(bytes);
  std::erase(text, ' ');
  return text;
}

std::string sizeIfKnown(std::uint64_t bytes) { return bytes == 0 ? "-" : compactSize(bytes); }

std::string resourcesText(const ListedHost& host) {
  return '(' + syntax::join(host.figures->features, " ") + ')';
}

void append(auto& items, const auto& more) { items.insert(items.end(), more.begin(), more.end()); }

// A truncated name could not be given to `bsub -m`, so the column grows instead.
Column nameColumn(std::span<const ListedHost> hosts, std::size_t width) {
  for (const ListedHost& host : hosts) width = std::max(width, shownName(host).size());
  return {"HOST_NAME", width};
}

void addSlotColumns(Table& table) {
  table.addNumberColumns({"JL/U"}, 4);
  table.addNumberColumns({"MAX", "NJOBS", "RUN", "SSUSP", "USUSP", "RSV"}, 6);
}

Cells slotCells(const ListedHost& host) {
  const std::string used = usedSlotsText(host);
  return {"-", to_string(host.figures->slots), used, used, "0", "0", "0"};
}

std::string loadBlock(const ListedHost& host) {
  if (stateOf(host) != HostState::Open) return "";
  const HostClass& has = *host.figures;
  const Table table{
      {{"", 9}, numberColumn("slots", 7), numberColumn("mem", 7), numberColumn("ngpus", 7)}};
  return "\n CURRENT LOAD USED FOR SCHEDULING:\n" + table.header() +
         table.row({" Total", to_string(has.freeSlots), compactSize(has.freeMemoryBytes),
                    to_string(has.freeGpus)}) +
         table.row({" Reserved", usedSlotsText(host),
                    compactSize(taken(has.memoryBytes, has.freeMemoryBytes)),
                    to_string(taken(has.gpus, has.freeGpus))});
}

std::vector<Column> sizeColumns() {
  return {{"type", 7, Overflow::KeepHead, true},
          {"model", 8, Overflow::KeepHead, true},
          numberColumn("cpuf", 5),
          numberColumn("ncpus", 5),
          numberColumn("maxmem", 6),
          numberColumn("maxswp", 6)};
}

Cells sizeCells(const HostClass& has) {
  return {orDash(has.type),
          orDash(has.model),
          kCpuFactor,
          to_string(has.slots),
          sizeIfKnown(has.memoryBytes),
          sizeIfKnown(has.swapBytes)};
}

}  // namespace

std::vector<ListedHost> listHosts(const HostList& list) {
  std::vector<ListedHost> hosts;
  for (const ClusterHosts& cluster : list.clusters) {
    addCluster(hosts, cluster, &cluster != &list.clusters.front());
  }
  return hosts;
}

HostSelection selectHosts(const HostList& list, std::span<const std::string> words) {
  const std::vector<ListedHost> hosts = listHosts(list);
  std::set<std::size_t> named;
  std::set<const ClusterHosts*> whole;
  std::set<const ClusterHosts*> concerned;
  for (const std::string& word : words) {
    const auto cluster = std::ranges::find_if(
        list.clusters, [&](const ClusterHosts& one) { return isSameName(one.cluster, word); });
    if (cluster != list.clusters.end()) {
      whole.insert(&*cluster);
      concerned.insert(&*cluster);
      continue;
    }
    const std::vector<std::size_t> found = findHosts(hosts, word);
    if (found.empty()) {
      throw syntax::Error(syntax::excerpt(word) +
                          ": Bad host name, host group name or cluster name");
    }
    named.insert(found.begin(), found.end());
  }
  HostSelection selection;
  for (std::size_t i = 0; i < hosts.size(); ++i) {
    if (!words.empty() && !named.contains(i) && !whole.contains(hosts[i].cluster)) continue;
    selection.hosts.push_back(hosts[i]);
    concerned.insert(hosts[i].cluster);
  }
  for (const ClusterHosts& cluster : list.clusters) {
    if (cluster.problem.empty() || (!words.empty() && !concerned.contains(&cluster))) continue;
    selection.problems.push_back(printable(
        fmt::format("Cluster <{}> is unavailable: {}", cluster.cluster, cluster.problem)));
  }
  return selection;
}

std::string hostLoadTable(std::span<const ListedHost> hosts, bool wide) {
  Table table{{nameColumn(hosts, 18), {"STATUS", 12}}};
  addSlotColumns(table);
  std::string text = table.header();
  for (const ListedHost& host : hosts) {
    Cells cells{shownName(host), statusText(host, wide)};
    append(cells, slotCells(host));
    text += table.row(cells);
  }
  return text;
}

std::string hostLoadDetails(std::span<const ListedHost> hosts) {
  Table table{{{"STATUS", 14}, numberColumn("CPUF", 6)}};
  addSlotColumns(table);
  table.columns.push_back({"DISPATCH_WINDOW"});
  Cells paragraphs;
  for (const ListedHost& host : hosts) {
    Cells cells{statusText(host, true), kCpuFactor};
    append(cells, slotCells(host));
    cells.emplace_back("-");
    paragraphs.push_back(fmt::format("HOST  {}\n{}{}{}", printable(shownName(host)), table.header(),
                                     table.row(cells), loadBlock(host)));
  }
  return syntax::join(paragraphs, "\n");
}

std::string hostSizeTable(std::span<const ListedHost> hosts, bool wide) {
  Table table{{nameColumn(hosts, 11)}, wide};
  append(table.columns, sizeColumns());
  append(table.columns, std::vector<Column>{numberColumn("server", 6), {"RESOURCES"}});
  std::vector<Cells> rows;
  for (const ListedHost& host : hosts) {
    Cells& cells = rows.emplace_back(1, shownName(host));
    append(cells, sizeCells(*host.figures));
    append(cells, Cells{"Yes", resourcesText(host)});
  }
  if (wide) return table.fitted(rows);
  std::string text = table.header();
  for (const Cells& cells : rows) text += table.row(cells);
  return text;
}

std::string hostSizeDetails(std::span<const ListedHost> hosts) {
  Table table{sizeColumns()};
  table.addNumberColumns({"maxtmp", "ngpus", "gpu_model", "server"}, 6);
  Cells paragraphs;
  for (const ListedHost& host : hosts) {
    const HostClass& has = *host.figures;
    std::string models = has.gpuModel;
    for (const GpuGroup& group : has.mixedGpus) models += (models.empty() ? "" : ",") + group.model;
    Cells cells = sizeCells(has);
    append(cells, Cells{sizeIfKnown(has.tmpBytes), to_string(has.gpus), orDash(models), "Yes"});
    paragraphs.push_back(fmt::format("HOST_NAME:  {}\n{}\nRESOURCES: {}\n",
                                     printable(shownName(host)), table.fitted({&cells, 1}),
                                     printable(resourcesText(host))));
  }
  return syntax::join(paragraphs, "\n");
}

}  // namespace ferry
