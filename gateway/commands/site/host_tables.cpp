#include "gateway/commands/site/host_tables.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <string_view>
#include <vector>

#include "gateway/commands/site/host_fields.h"
#include "gateway/reports/field_listing.h"
#include "gateway/reports/limit_blocks.h"
#include "gateway/syntax/words.h"
#include "platform/text.h"

namespace ferry {
namespace {

using Cells = std::vector<std::string>;

// A truncated name could not be given to `bsub -m`, so the column grows instead.
Column hostNameColumn(std::span<const ListedHost> hosts, std::size_t width) {
  for (const ListedHost& host : hosts) width = std::max(width, shownName(host).size());
  return {"HOST_NAME", width};
}

void addSlotColumns(Table& table) {
  table.addNumberColumns({"JL/U"}, 4);
  table.addNumberColumns({"MAX", "NJOBS", "RUN", "SSUSP", "USUSP", "RSV"}, 6);
}

Cells cellsOfHost(const FieldTable<ListedHost>& fields, std::initializer_list<const char*> names,
                  const ListedHost& host) {
  Table layout;
  layout.addNumberColumns(names);
  return FixedTable(fields, layout).cells(host);
}

// The three columns at the end are the amounts that placement goes by.
std::string schedulingLoad(const ListedHost& host) {
  if (stateOf(host) != HostState::Open) return "";
  const auto measured = {"r15s", "r1m", "r15m", "ut", "pg", "io", "ls", "it", "tmp", "swp"};
  Table table{{{"", 14}}};
  table.addNumberColumns(measured, 5);
  table.addNumberColumns({"mem", "slots", "ngpus"}, 6);
  std::array<Cells, 2> rows{cellsOfHost(hostLoadFields(), measured, host),
                            Cells{"0.0", "0.0", "0.0", "0%", "0.0", "0", "0", "0", "-", "-"}};
  const auto complete = [&](Cells& row, const char* label,
                            std::initializer_list<const char*> amounts) {
    row.insert(row.begin(), label);
    for (std::string& cell : cellsOfHost(hostUseFields(), amounts, host))
      row.push_back(std::move(cell));
  };
  complete(rows[0], " Total", {"AVAILABLE_MEM", "SLOTS", "NGPUS_SHARED_AVAIL"});
  complete(rows[1], " Reserved", {"RESERVED_MEM", "SLOTS_ALLOC", "NGPUS_ALLOC"});
  return "\n CURRENT LOAD USED FOR SCHEDULING:\n" + table.fitted(rows);
}

// LSF shows the resources that a site adds in a second table, as this does for GPUs.
std::string gpuSummary(const HostClass& has) {
  if (has.gpus == 0) return "";
  std::string models = has.gpuModel;
  for (const GpuGroup& group : has.mixedGpus) models += (models.empty() ? "" : ",") + group.model;
  Table table;
  table.addNumberColumns({"ngpus", "gpu_model"}, 6);
  const Cells cells{std::to_string(has.gpus), orDash(models)};
  return '\n' + table.fitted({&cells, 1});
}

std::string fittedHostTable(const Table& layout, std::span<const ListedHost> hosts) {
  const FixedTable table(hostSizeFields(), layout);
  std::vector<Cells> rows;
  for (const ListedHost& host : hosts) rows.push_back(table.cells(host));
  return layout.fitted(rows);
}

}  // namespace

std::string hostUseTable(std::span<const ListedHost> hosts, TableStyle style) {
  Table layout = style.table({hostNameColumn(hosts, 18), {"STATUS", style.wide ? 15U : 12U}});
  addSlotColumns(layout);
  const FixedTable table(hostUseFields(), layout);
  std::string text = layout.header();
  for (const ListedHost& host : hosts) {
    Cells cells = table.cells(host);
    // Only the wide form says why a host is closed.
    if (!style.wide) cells[1].erase(std::min(cells[1].find('_'), cells[1].size()));
    text += layout.row(cells);
  }
  return text;
}

std::string hostUseDetails(std::span<const ListedHost> hosts) {
  Table layout{{{"STATUS", 14}, numberColumn("CPUF", 6), numberColumn("JL/U", 5)}};
  layout.addNumberColumns({"MAX", "NJOBS", "RUN", "SSUSP", "USUSP", "RSV", "DISPATCH_WINDOW"}, 6);
  const FixedTable table(hostUseFields(), layout);
  Cells paragraphs;
  for (const ListedHost& host : hosts) {
    paragraphs.push_back(fmt::format("HOST  {}\n{}{}\n LOAD THRESHOLD USED FOR SCHEDULING:\n{}",
                                     printable(shownName(host)), table.text({&host, 1}),
                                     schedulingLoad(host), kLoadThresholds));
  }
  return syntax::join(paragraphs, "\n");
}

std::string hostSizeTable(std::span<const ListedHost> hosts, TableStyle style) {
  const bool wide = style.wide;
  Table layout = style.table({hostNameColumn(hosts, wide ? 25 : 11),
                              {"type", wide ? 10U : 7U, Overflow::KeepHead, true},
                              {"model", wide ? 11U : 8U, Overflow::KeepHead, true}});
  layout.addNumberColumns({"cpuf", "ncpus"}, 5);
  layout.addNumberColumns({"maxmem", "maxswp", "server"}, 6);
  layout.columns.push_back({"RESOURCES"});
  return wide ? fittedHostTable(layout, hosts) : FixedTable(hostSizeFields(), layout).text(hosts);
}

std::string hostSizeDetails(std::span<const ListedHost> hosts) {
  constexpr std::string_view kEnding =
      "RUN_WINDOWS:  (always open)\n\nLOAD_THRESHOLDS:\n"
      "  r15s   r1m  r15m    ut    pg    io   ls    it   tmp   swp   mem\n"
      "     -     -     -     -     -     -    -     -     -     -     -\n";
  Table layout{{{"type", 10}, numberColumn("model", 11)}};
  layout.addNumberColumns({"cpuf", "ncpus", "ndisks", "maxmem", "maxswp", "maxtmp", "rexpri",
                           "server", "nprocs", "ncores", "nthreads"},
                          5);
  std::string text;
  for (const ListedHost& host : hosts) {
    const std::string resources = host.figures->features.empty()
                                      ? "Not defined"
                                      : cellsOfHost(hostSizeFields(), {"RESOURCES"}, host).front();
    text += fmt::format("\nHOST_NAME:  {}\n{}{}\nRESOURCES: {}\n{}", printable(shownName(host)),
                        fittedHostTable(layout, {&host, 1}), gpuSummary(*host.figures),
                        printable(resources), kEnding);
  }
  return text;
}

std::string hostLoadTable(std::span<const ListedHost> hosts, std::span<const std::string> indices,
                          TableStyle style) {
  Table layout =
      style.table({hostNameColumn(hosts, style.wide ? 23 : 15), numberColumn("status", 6)});
  for (const std::string& index : indices) {
    constexpr std::size_t kUsualWidth = 5;
    layout.columns.push_back(numberColumn(index, kUsualWidth));
    if (index == "ut") layout.columns.back().width = 4;
    if (index == "ls") layout.columns.back().width = 3;
  }
  const FixedTable table(hostLoadFields(), layout);
  std::string text = layout.header();
  for (const ListedHost& host : hosts) {
    Cells cells = table.cells(host);
    // As in LSF, the row of such a host ends after its status.
    if (cells[1] == "unavail") cells.resize(2);
    text += layout.row(cells);
  }
  return text;
}

}  // namespace ferry
