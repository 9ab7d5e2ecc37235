#include "schema/logic/run_bounds.h"

#include <algorithm>

#include "schema/bounds.h"

namespace ferry {
namespace {

constexpr std::size_t kAllSharesBytes = 128 * bounds::kKiB;
// A file's problem can be short, because it gives only the cause and the origin adds the names.
constexpr std::size_t kCauseBytes = 128;

template <class Item>
void keepFirst(std::vector<Item>& items, std::size_t count) {
  if (items.size() <= count) return;
  items.resize(count);
  items.shrink_to_fit();
}

}  // namespace

void boundHosts(RunStart& start) {
  std::size_t fitting = 0;
  std::size_t bytes = 0;
  for (const HostShare& share : start.hosts) {
    bytes += share.names.size();
    if (share.names.size() > kShareBytes || bytes > kAllSharesBytes) break;
    ++fitting;
  }
  keepFirst(start.hosts, std::min(fitting, bounds::kListEntries));
  keepFirst(start.gpus, bounds::kGpusPerHost);
}

void boundReturnedFiles(RunResult& result) {
  keepFirst(result.returned, bounds::kListEntries);
  for (ReturnedFile& file : result.returned) {
    file.problem.resize(std::min(file.problem.size(), kCauseBytes));
    file.problem.shrink_to_fit();
  }
}

}  // namespace ferry
