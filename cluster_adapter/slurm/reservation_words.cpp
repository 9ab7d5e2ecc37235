#include "cluster_adapter/slurm/reservation_words.h"

#include <fmt/format.h>

#include <map>

#include "platform/host.h"
#include "schema/logic/host_list.h"

namespace ferry::slurm {
namespace {

std::string timeText(WallTime time) { return strftimeLocal("%Y-%m-%dT%H:%M:%S", time); }

// Slurm reserves whole cores, and pairs the counts with the nodes in the order of their names.
void addHosts(const Booking& booking, const NodeTable& nodes, CoreCount count,
              std::vector<std::string>& words) {
  std::map<std::string, std::uint32_t, decltype(&isEarlierHost)> slots(isEarlierHost);
  for (const HostShare& share : booking.hosts) {
    for (std::string& name : expandHostList(share.names)) slots[std::move(name)] = share.tasks;
  }
  std::vector<std::string> names;
  std::string counts;
  std::uint64_t total = 0;
  for (const auto& [name, cpus] : slots) {
    const std::uint32_t cores = (cpus + nodes.cpusPerCore(name) - 1) / nodes.cpusPerCore(name);
    total += cores;
    names.push_back(name);
    counts += fmt::format("{}{}", counts.empty() ? "" : ",", cores);
  }
  words.push_back("Nodes=" + compressHostList(names));
  if (count == CoreCount::Total) counts = std::to_string(total);
  if (!booking.wholeHosts) words.push_back("CoreCnt=" + counts);
}

}  // namespace

std::vector<std::string> reservationWords(const Booking& booking, const NodeTable& nodes,
                                          bool exists, WallTime now, CoreCount count) {
  const std::string users = fmt::to_string(fmt::join(booking.users, ","));
  std::vector<std::string> words{"scontrol", exists ? "update" : "create",
                                 "ReservationName=" + booking.name,
                                 "Users=" + (users.empty() ? "root" : users)};
  // A reservation that has begun keeps its start.
  if (booking.begin > now || (!exists && booking.recurrence != Recurrence::Once)) {
    words.push_back("StartTime=" + timeText(booking.begin));
  } else if (!exists) {
    words.emplace_back("StartTime=now");
  }
  words.push_back("EndTime=" + timeText(booking.end));
  if (exists) {
    words.emplace_back(booking.open ? "Flags+=FLEX" : "Flags-=FLEX");
    return words;
  }
  addHosts(booking, nodes, count, words);
  words.push_back(fmt::format("Flags=IGNORE_JOBS{}{}{}", booking.open ? ",FLEX" : "",
                              booking.recurrence == Recurrence::Daily ? ",DAILY" : "",
                              booking.recurrence == Recurrence::Weekly ? ",WEEKLY" : ""));
  return words;
}

}  // namespace ferry::slurm
