// Advance reservations, as they are stored and shown.
#pragma once

#include "schema/resources.h"

namespace ferry {

// What `brsvadd` asks for.
struct ReservationSpec {
  std::string description;
  std::string users;  // Users and groups, as typed. Empty: a system reservation, which no job uses.
  std::uint32_t count = 0;
  bool wholeHosts = false;  // `count` is of hosts, not of slots.
  std::string hosts;        // -m.
  std::string requirement;  // -R.
  WallTime begin;
  WallTime end;
  std::string window;  // Not empty: it recurs in this window from `begin` on, and has no `end`.
  bool open = false;   // Its jobs may outlast it.
};

enum class ReservationState : std::uint8_t {
  Booked,
  Booking,     // The back end has yet to confirm it.
  Cancelling,  // The back end has yet to drop it.
};

struct Reservation {
  std::string id;
  std::uint64_t number = 0;  // Names it in the back end.
  Token token{};             // That of the request that last changed it.
  std::string creator;
  ReservationSpec spec;
  std::vector<HostShare> hosts;
  ReservationState state = ReservationState::Booked;
  std::uint64_t usedSlots = 0;  // Only in a ReservationList.
};

}  // namespace ferry
