#include "gateway/reports/limit_blocks.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <optional>
#include <utility>
#include <vector>

#include "gateway/reports/display.h"
#include "gateway/syntax/words.h"
#include "schema/logic/process_limits.h"

namespace ferry {
namespace {

std::optional<std::uint64_t> amountOfLimit(std::span<const ProcessLimit> limits,
                                           ProcessResource resource) {
  const std::optional<std::uint64_t> amount = limitOn(resource, limits);
  return amount == kNoProcessLimit ? std::nullopt : amount;
}

// Leaves out the limits that have no value.
std::string blockOfLimits(std::initializer_list<std::pair<const char*, std::string>> limits) {
  Table table;
  std::vector<std::string> values;
  for (const auto& [title, value] : limits) {
    if (value.empty()) continue;
    const std::size_t width = std::max(std::string_view(title).size(), value.size());
    table.columns.push_back({title, width});
    values.push_back(value);
  }
  return values.empty() ? "" : ' ' + table.header() + ' ' + table.row(values);
}

}  // namespace

std::string minutesLimit(Seconds limit) {
  if (limit == Seconds()) return "";
  return fmt::format("{:.1f} min", std::chrono::duration<double, std::ratio<60>>(limit).count());
}

ShownSize memoryLimitOf(const RunLimits& limits) {
  return {limits.memoryBytes == 0 ? std::nullopt : std::optional(limits.memoryBytes),
          SizeForm::Short};
}

std::string countLimitOf(std::span<const ProcessLimit> limits, ProcessResource resource) {
  const std::optional<std::uint64_t> amount = amountOfLimit(limits, resource);
  return amount ? std::to_string(*amount) : "";
}

ShownSize sizeLimitOf(std::span<const ProcessLimit> limits, ProcessResource resource) {
  return {amountOfLimit(limits, resource), SizeForm::Short};
}

std::string limitBlocks(const RunLimits& limits, std::span<const ProcessLimit> processLimits) {
  using enum ProcessResource;
  const auto text = [](const ShownSize& size) {
    return size.bytes ? shortMemorySize(*size.bytes) : "";
  };
  const auto size = [&](ProcessResource resource) {
    return text(sizeLimitOf(processLimits, resource));
  };
  std::vector<std::string> blocks{
      blockOfLimits({{"CPULIMIT", minutesLimit(limits.cpuTime)}}),
      blockOfLimits({{"RUNLIMIT", minutesLimit(limits.runTime)}}),
      blockOfLimits({{"FILELIMIT", size(FileSize)},
                     {"DATALIMIT", size(DataSize)},
                     {"STACKLIMIT", size(StackSize)},
                     {"CORELIMIT", size(CoreSize)},
                     {"MEMLIMIT", text(memoryLimitOf(limits))},
                     {"SWAPLIMIT", size(MemoryAndSwap)},
                     {"PROCESSLIMIT", countLimitOf(processLimits, Processes)},
                     {"THREADLIMIT", countLimitOf(processLimits, Threads)}})};
  std::erase(blocks, "");
  return syntax::join(blocks, "\n");
}

}  // namespace ferry
