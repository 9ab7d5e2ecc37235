#include "gateway/commands/site/gpu_reports.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "gateway/reports/display.h"
#include "gateway/syntax/words.h"
#include "schema/bounds.h"

namespace ferry {
namespace {

using GpuCells = std::vector<std::string>;

// Of any host but the gateway's own only counts are known, so the first GPUs of each model stand
// for those that are in use.
std::vector<GpuStatus> gpusOf(const ListedHost& host) {
  if (!host.cluster->gpus.empty()) return host.cluster->gpus;
  const HostClass& has = *host.figures;
  std::vector<GpuGroup> groups = has.mixedGpus;
  if (groups.empty()) groups.push_back({has.gpuModel, has.gpus, has.freeGpus, has.gpuMemoryBytes});
  std::vector<GpuStatus> gpus;
  for (const GpuGroup& group : groups) {
    for (std::uint32_t i = 0; i < group.gpus && gpus.size() < bounds::kGpusPerHost; ++i) {
      gpus.push_back({{static_cast<std::uint32_t>(gpus.size()), group.model, group.memoryBytes},
                      group.gpus - i > group.freeGpus ? 1U : 0U});
    }
  }
  return gpus;
}

// Only a host's first row has its name, which is never cut.
std::string gpuTable(Table table, std::span<const ListedHost> hosts,
                     GpuCells (*cellsOf)(const GpuStatus&)) {
  std::vector<GpuCells> rows;
  for (const ListedHost& host : hosts) {
    std::string name = shownName(host);
    table.columns.front().width = std::max(table.columns.front().width, name.size());
    for (const GpuStatus& gpu : gpusOf(host)) {
      GpuCells& cells = rows.emplace_back(cellsOf(gpu));
      cells.insert(cells.begin(), {std::exchange(name, ""), std::to_string(gpu.device.index),
                                   orDash(gpu.device.model)});
    }
  }
  if (table.wide) return table.fitted(rows);
  std::string text = table.header();
  for (const GpuCells& cells : rows) text += table.row(cells);
  return text;
}

}  // namespace

std::string gpuUseTable(std::span<const ListedHost> hosts, TableStyle style) {
  Table table = style.table({{"HOST_NAME", 20},
                             numberColumn("GPU_ID", 6),
                             {"MODEL", style.wide ? 20U : 15U, Overflow::KeepHead, true}});
  table.addNumberColumns({"MUSED", "MRSV"}, 9);
  table.addNumberColumns({"NJOBS", "RUN", "SUSP", "RSV"}, 6);
  return gpuTable(std::move(table), hosts, [](const GpuStatus& gpu) {
    return GpuCells{"-",
                    compactSize(gpu.reservedBytes),
                    std::to_string(gpu.running + gpu.suspended),
                    std::to_string(gpu.running),
                    std::to_string(gpu.suspended),
                    "0"};
  });
}

std::string gpuDetails(std::span<const ListedHost> hosts) {
  const Table counts{{{"NGPUS"}, {"NGPUS_SHARED_AVAIL"}, {"NGPUS_EXCLUSIVE_AVAIL"}}};
  const Table kinds{{{"GPU_ID"}, {"MODEL", 20}, {"MTOTAL", 8}, {"FACTOR"}}};
  GpuCells paragraphs;
  for (const ListedHost& host : hosts) {
    std::vector<GpuCells> rows;
    for (const GpuStatus& gpu : gpusOf(host)) {
      const GpuDevice& device = gpu.device;
      rows.push_back({std::to_string(device.index), orDash(device.model),
                      device.memoryBytes == 0 ? "-" : compactSize(device.memoryBytes),
                      orDash(device.computeCapability)});
    }
    const std::string free = std::to_string(host.figures->freeGpus);
    const GpuCells totals{std::to_string(host.figures->gpus), free, free};
    paragraphs.push_back(fmt::format("HOST: {}\n{}\nSTATIC ATTRIBUTES\n{}",
                                     printable(shownName(host)), counts.fitted({&totals, 1}),
                                     kinds.fitted(rows)));
  }
  return syntax::join(paragraphs, "\n");
}

std::string gpuKindTable(std::span<const ListedHost> hosts, TableStyle style) {
  Table table = style.table(
      {{"HOST_NAME", 11}, numberColumn("gpu_id", 6), {"gpu_model", 15, Overflow::KeepHead, true}});
  table.addNumberColumns({"gpu_driver", "gpu_factor", "numa_id"}, 12);
  return gpuTable(std::move(table), hosts, [](const GpuStatus& gpu) {
    return GpuCells{orDash(gpu.device.driver), orDash(gpu.device.computeCapability), "-"};
  });
}

}  // namespace ferry
