#include "cluster_adapter/spool/use_file.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <sstream>
#include <system_error>

#include "platform/hash.h"

namespace ferry {
namespace {

constexpr std::string_view kUseFile = "use";
// The size never changes, so a client of a shared file system that remembers it reads all there is.
constexpr std::size_t kUseFileBytes = 160;

std::string useFileText(const LiveUse& use) {
  const std::string figures = fmt::format(
      "ferry-use 1 {} {} {} {} {} {}", use.measured.time_since_epoch().count(), use.cpuTime.count(),
      use.memoryBytes, use.peakBytes, use.processes, use.averageBytes);
  return fmt::format("{:<{}}\n", fmt::format("{} {:x}", figures, digestOf(figures)),
                     kUseFileBytes - 1);
}

}  // namespace

void writeUse(const AttemptFolder& folder, const LiveUse& use) {
  const Fd file = openFile(folder.file(kUseFile), O_WRONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK,
                           S_IRUSR | S_IWUSR);
  writeAll(file.get(), useFileText(use));
}

std::optional<LiveUse> readUse(const AttemptFolder& folder) try {
  Fd file = openSpooled(folder.file(kUseFile));
  if (!file) {
    refreshFolder(folder.path());
    file = openSpooled(folder.file(kUseFile));
  }
  const std::string text = readAt(file, 0, kUseFileBytes);
  LiveUse use;
  std::string header;
  Millis::rep measured = 0;
  Millis::rep cpuTime = 0;
  std::istringstream(text) >> header >> header >> measured >> cpuTime >> use.memoryBytes >>
      use.peakBytes >> use.processes >> use.averageBytes;
  use.measured = WallTime(Millis(measured));
  use.cpuTime = Millis(cpuTime);
  return useFileText(use) == text ? std::optional(use) : std::nullopt;
} catch (const std::system_error&) {
  return std::nullopt;
}

}  // namespace ferry
