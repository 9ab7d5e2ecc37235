// Turns what `brsvadd` and `brsvmod` ask for into a reservation with hosts. A request that cannot
// be met throws syntax::Error with the reason.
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

// Neither sets the reservation's id, number, token or creator. A changed reservation keeps those
// that it had.
Reservation newReservation(const BookingContext& bookings, const ReservationSpec& spec);
Reservation changedReservation(const BookingContext& bookings, Reservation reservation,
                               const Reserve& request);

// What the back end is told of the reservation. The caller sets Booking::name.
Booking bookingOf(const BookingContext& bookings, const Reservation& reservation);

}  // namespace ferry
