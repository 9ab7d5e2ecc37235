// Makes, changes and ends advance reservations. Each change is stored first, and the back end is
// then asked, again if need be, until it has made the same change.
#pragma once

#include "gateway/core/executor/attempt_controller.h"
#include "gateway/policy/reservations/booking.h"

namespace ferry {

ReservationList listReservations(const Reservations& reservations);

class ReservationManager {
 public:
  ReservationManager(const Context& context, Turn& turn, Ledger& ledger, SchedulingTables& tables,
                     AttemptController& attemptController)
      : context_(context),
        turn_(turn),
        ledger_(ledger),
        tables_(tables),
        attemptController_(attemptController) {}

  // Serves an administrator's request. An addition or a change is answered once the back end has
  // confirmed or refused it, and a deletion at once.
  void take(RequestId request, const std::string& caller, const Reserve& wanted);
  // The client has gone. Its call to the back end goes on, and is not answered.
  void forget(RequestId request);
  // The back end's answer to a call, for the reservation whose bookingName() is `name`. An empty
  // `problem` means success.
  void booked(const std::string& name, const std::string& problem);

  // Acts on the reservations that have begun or ended, and on bookings that are due.
  void follow();
  [[nodiscard]] std::optional<SteadyTime> deadline() const;

 private:
  // A call to the back end that is under way, or is to be repeated.
  struct Call {
    std::optional<SteadyTime> retryAt;  // Unset while the call is under way.
    std::string lastProblem;
    bool onRequest = false;  // A request caused the call, so a failure undoes the change.
    RequestId request;
    std::optional<Reservation> before;  // What a refusal restores. It is unset for an addition.
  };

  [[nodiscard]] BookingContext bookingContext() const;
  // Returns the reply, or nothing if that must wait for the back end.
  std::optional<ReplyBody> begin(RequestId request, const std::string& caller,
                                 const Reserve& wanted);
  Reservation add(const std::string& caller, const Reserve& wanted);
  void store(Reservation reservation, ReservationState state);
  void book(const Reservation& reservation);

  const Context& context_;
  Turn& turn_;
  Ledger& ledger_;
  SchedulingTables& tables_;
  AttemptController& attemptController_;
  std::map<std::string, Call, std::less<>> calls_;  // By id.
  bool changed_ = true;
};

}  // namespace ferry
