// From what `brsvadd` and `brsvmod` ask for to a reservation with hosts. Refusals are
// syntax::Error.
#pragma once

#include "gateway/policy/reservations/reservations.h"

namespace ferry {

// What a reservation is fitted into.
struct BookingContext {
  const Rules& rules;
  const Reservations& others;
  Hosts hosts;
  Now now;
};

// Each returns the record but for its id, number, token and creator, which a change keeps.
Reservation newReservation(const BookingContext& bookings, const ReservationSpec& spec);
Reservation changedReservation(const BookingContext& bookings, Reservation reservation,
                               const Reserve& request);

// All but its name.
Booking bookingOf(const BookingContext& bookings, const Reservation& reservation);

}  // namespace ferry
