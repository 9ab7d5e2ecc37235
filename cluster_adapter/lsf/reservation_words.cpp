#include "cluster_adapter/lsf/reservation_words.h"

#include <fmt/format.h>

#include <algorithm>

#include "platform/host.h"
#include "schema/logic/host_list.h"

namespace ferry::lsf {
namespace {

std::string timeText(WallTime time, Recurrence recurrence) {
  if (recurrence == Recurrence::Once) return strftimeLocal("%Y:%-m:%-d:%-H:%-M", time);
  return strftimeLocal(recurrence == Recurrence::Weekly ? "%w:%-H:%-M" : "%-H:%-M", time);
}

std::string withBlanks(const std::vector<std::string>& names) {
  return fmt::to_string(fmt::join(names, " "));
}

}  // namespace

std::vector<std::string> reservationWords(const Booking& booking, bool exists, WallTime now) {
  std::vector<std::string> words{exists ? "brsvmod" : "brsvadd"};
  const auto add = [&](const char* option, const std::string& value) {
    words.insert(words.end(), {option, value});
  };
  if (booking.open || exists) words.emplace_back(booking.open ? "-o" : "-on");
  if (!booking.users.empty()) add("-u", withBlanks(booking.users));
  const Recurrence recurrence = booking.recurrence;
  if (recurrence != Recurrence::Once) {
    add("-t", timeText(booking.begin, recurrence) + '-' + timeText(booking.end, recurrence));
  } else {
    // LSF refuses a start in the past, and a reservation that has begun keeps its start.
    const WallTime soonest = std::chrono::ceil<std::chrono::minutes>(now);
    if (!exists || booking.begin > now)
      add("-b", timeText(std::max(booking.begin, soonest), recurrence));
    add("-e", timeText(booking.end, recurrence));
  }
  if (exists) {
    words.push_back(booking.name);
    return words;
  }
  if (booking.users.empty()) words.emplace_back("-s");
  std::vector<std::string> hosts;
  std::uint64_t slots = 0;
  for (const HostShare& share : booking.hosts) {
    for (std::string& name : expandHostList(share.names)) {
      hosts.push_back(std::move(name));
      slots += share.tasks;
    }
  }
  add("-N", booking.name);
  add("-n", std::to_string(slots));
  add("-m", withBlanks(hosts));
  return words;
}

}  // namespace ferry::lsf
