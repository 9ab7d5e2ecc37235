// This cluster's advance reservations: when each is active, and how much of it is used.
#pragma once

#include <map>
#include <optional>

#include "gateway/policy/hosts/fit.h"
#include "gateway/policy/limits/limits.h"

namespace ferry {

// The two halves of JobClass::reservation.
std::string_view reservationId(const JobClass& jobClass);
std::string_view reservationCluster(const JobClass& jobClass);

struct Period {
  WallTime begin;
  WallTime end;
};

// The reservation's period that contains `time`, or else its next one. A one-time reservation has a
// single period, which is returned even if it is over.
Period periodAt(const ReservationSpec& spec, WallTime time, Seconds utcOffset);

// The reserved part of the hosts, with nothing free.
std::vector<HostClass> reservedHosts(const Reservation& reservation,
                                     std::span<const HostClass> classes);

class Reservations {
 public:
  struct Entry {
    Reservation record;
    std::uint64_t slots = 0;
    Period period;
    bool isOn = false;
  };

  void put(Reservation reservation, const Now& now);
  void erase(const std::string& id) { entries_.erase(id); }
  // Brings the periods up to date, and returns whether any reservation has begun or ended.
  bool advance(const Now& now);
  [[nodiscard]] std::optional<WallTime> nextChange(WallTime now) const;

  // Counts a job that has slots against its reservation, if it has one.
  void count(const JobClass& jobClass, Sign sign);

  [[nodiscard]] const std::map<std::string, Entry, std::less<>>& entries() const {
    return entries_;
  }
  [[nodiscard]] const Entry* find(std::string_view id) const;
  [[nodiscard]] std::uint64_t usedSlots(std::string_view id) const;
  // The unused slots of all active reservations.
  [[nodiscard]] std::uint64_t idleSlots() const;
  [[nodiscard]] std::vector<ResourceHold> holds() const;

  // Why the job cannot start in its reservation now, if it cannot. Only a verdict with the obstacle
  // NoSlots goes away by waiting.
  [[nodiscard]] std::optional<Verdict> whyNot(const Rules& rules, const JobClass& jobClass,
                                              const Hosts& hosts) const;

 private:
  std::map<std::string, Entry, std::less<>> entries_;
  std::map<std::string, std::uint64_t, std::less<>> used_;  // By id. An entry is erased at zero.
};

}  // namespace ferry
