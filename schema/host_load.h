// What `lsload` shows of a host. It is never stored or sent to a peer, and no placement uses it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace ferry {

// A figure is absent if the back end does not measure it. Fractions are in thousandths.
struct HostLoad {
  std::string host;
  // The number of runnable processes, averaged over 15 seconds, 1 minute and 15 minutes.
  std::optional<std::uint64_t> shortRunQueue;
  std::optional<std::uint64_t> runQueue;
  std::optional<std::uint64_t> longRunQueue;
  std::optional<std::uint64_t> utilisation;  // The share of the time that its CPUs are busy.
  std::optional<std::uint64_t> pagingRate;   // Pages a second, to and from swap.
  std::optional<std::uint64_t> diskBytesPerSecond;
  std::optional<std::uint64_t> logins;
  std::optional<std::uint64_t> idleMinutes;  // Since somebody last typed.
  std::optional<std::uint64_t> freeTmpBytes;
  std::optional<std::uint64_t> freeSwapBytes;
  std::optional<std::uint64_t> freeMemoryBytes;

  bool operator==(const HostLoad&) const = default;
};

}  // namespace ferry
