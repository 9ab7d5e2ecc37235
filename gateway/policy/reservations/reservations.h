// This cluster's advance reservations: when each is on, and how much of it is used.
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

// The one that `time` lies in, or else the next. That of a one-off may be past.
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
  // Returns whether any has begun or ended.
  bool advance(const Now& now);
  [[nodiscard]] std::optional<WallTime> nextChange(WallTime now) const;

  // For a job that has slots.
  void count(const JobClass& jobClass, Sign sign);

  [[nodiscard]] const std::map<std::string, Entry, std::less<>>& entries() const {
    return entries_;
  }
  [[nodiscard]] const Entry* find(std::string_view id) const;
  [[nodiscard]] std::uint64_t usedSlots(std::string_view id) const;
  // Of those that are on.
  [[nodiscard]] std::uint64_t idleSlots() const;
  [[nodiscard]] std::vector<Hold> holds() const;

  // What keeps the job from its reservation here. Only NoSlots passes with time.
  [[nodiscard]] std::optional<Verdict> whyNot(const Rules& rules, const JobClass& jobClass,
                                              const Hosts& hosts) const;

 private:
  std::map<std::string, Entry, std::less<>> entries_;
  std::map<std::string, std::uint64_t, std::less<>> used_;  // None is zero.
};

}  // namespace ferry
