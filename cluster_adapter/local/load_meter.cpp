#include "cluster_adapter/local/load_meter.h"

#include <sys/stat.h>
#include <sys/statvfs.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <optional>
#include <set>
#include <string>
#include <system_error>
#include <utility>

#include "cluster_adapter/runner/limits/figures.h"
#include "platform/host.h"
#include "schema/bounds.h"
#include "schema/logic/amounts.h"
#include "schema/resources.h"

namespace ferry::local {
namespace {

constexpr auto kPerMille = static_cast<std::uint64_t>(kThousand);

std::uint64_t inThousandths(double figure) {
  return static_cast<std::uint64_t>(std::llround(figure * kThousand));
}

// The kernel keeps no average over 15 seconds, so the count at this moment stands in for it.
void addRunQueues(HostLoad& load) {
  double oneMinute = 0;
  double fiveMinutes = 0;
  double fifteenMinutes = 0;
  std::uint64_t runnable = 0;  // This thread is among them.
  if (!(std::ifstream("/proc/loadavg") >> oneMinute >> fiveMinutes >> fifteenMinutes >> runnable))
    return;
  load.shortRunQueue = amountLeft<std::uint64_t>(runnable, 1) * kPerMille;
  load.runQueue = inThousandths(oneMinute);
  load.longRunQueue = inThousandths(fifteenMinutes);
}

// Not every system keeps a record of logins, so the terminals that are open are looked at instead.
void addTerminals(HostLoad& load, std::uint64_t uptimeSeconds) {
  constexpr std::uint64_t kSecondsPerMinute = 60;
  std::set<uid_t> users;
  std::uint64_t idle = uptimeSeconds;
  std::error_code error;
  for (std::filesystem::directory_iterator entry("/dev/pts", error), end; !error && entry != end;
       entry.increment(error)) {
    struct stat terminal{};
    if (entry->path().filename() == "ptmx" || ::stat(entry->path().c_str(), &terminal) != 0)
      continue;
    users.insert(terminal.st_uid);
    const std::time_t untouched = std::max<std::time_t>(std::time(nullptr) - terminal.st_atime, 0);
    idle = std::min(idle, static_cast<std::uint64_t>(untouched));
  }
  load.logins = users.size();
  load.idleMinutes = idle / kSecondsPerMinute;
}

void addFreeSpace(HostLoad& load) {
  if (struct statvfs tmp{}; ::statvfs("/tmp", &tmp) == 0)
    load.freeTmpBytes = std::uint64_t{tmp.f_bavail} * tmp.f_frsize;
  const Figures memory("/proc/meminfo");
  if (memory.empty()) return;
  load.freeSwapBytes = memory["SwapFree:"] * bounds::kKiB;
  load.freeMemoryBytes = memory["MemAvailable:"] * bounds::kKiB;
}

}  // namespace

LoadMeter::Counters LoadMeter::readCounters() {
  Counters counters;
  if (double seconds = 0; std::ifstream("/proc/uptime") >> seconds)
    counters.milliseconds = inThousandths(seconds);
  // The first line has the times in user, nice, system, idle, iowait, irq, softirq and steal.
  constexpr int kTimes = 8;
  constexpr int kIdle = 3;
  constexpr int kWaiting = 4;
  std::ifstream times("/proc/stat");
  std::string label;
  times >> label;
  std::uint64_t ticks = 0;
  for (int column = 0; column < kTimes && times >> ticks; ++column) {
    counters.allTicks += ticks;
    if (column != kIdle && column != kWaiting) counters.busyTicks += ticks;
  }
  const Figures paging("/proc/vmstat");
  counters.swappedPages = paging["pswpin"] + paging["pswpout"];
  counters.diskBytes = (paging["pgpgin"] + paging["pgpgout"]) * bounds::kKiB;
  return counters;
}

HostLoad LoadMeter::measure() {
  const Counters before = std::exchange(last_, readCounters());
  // How much one counter has grown for each step of another.
  const auto ratio = [&](std::uint64_t Counters::* part, std::uint64_t Counters::* whole) {
    const std::uint64_t span = std::max<std::uint64_t>(amountLeft(last_.*whole, before.*whole), 1);
    return static_cast<double>(amountLeft(last_.*part, before.*part)) / static_cast<double>(span);
  };
  HostLoad load{
      .host = shortHostName(),
      .utilisation = inThousandths(std::min(ratio(&Counters::busyTicks, &Counters::allTicks), 1.0)),
      .pagingRate =
          inThousandths(ratio(&Counters::swappedPages, &Counters::milliseconds) * kThousand),
      .diskBytesPerSecond = inThousandths(ratio(&Counters::diskBytes, &Counters::milliseconds))};
  addRunQueues(load);
  addTerminals(load, last_.milliseconds / kPerMille);
  addFreeSpace(load);
  return load;
}

}  // namespace ferry::local
