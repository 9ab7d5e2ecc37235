// Makes, changes and ends advance reservations. Each is stored first, and then the back end is
// asked until it has the same.
#pragma once

#include "gateway/core/executor/executor.h"
#include "gateway/policy/reservations/booking.h"

namespace ferry {

// Unlike the id, it is never used twice, and a back end can take it.
std::string bookingName(const Context& context, const Reservation& reservation);

ReservationList listReservations(const Context& context);

class ReservationManager {
 public:
  ReservationManager(Context& context, Executor& executor)
      : context_(context), executor_(executor) {}

  // Answered once the back end has had its say.
  void take(RequestId request, const std::string& caller, const Reserve& wanted);
  void forget(RequestId request);
  void booked(const std::string& name, const std::string& problem);

  // Acts on the reservations that have begun or ended, and on bookings that are due.
  void follow();
  [[nodiscard]] std::optional<SteadyTime> deadline() const;

 private:
  // A call to the back end that is under way, or is to be repeated.
  struct Call {
    std::optional<SteadyTime> retryAt;
    std::string lastProblem;
    bool onRequest = false;  // If it fails, it is undone.
    RequestId request;
    std::optional<Reservation> before;
  };

  [[nodiscard]] BookingContext bookings() const;
  std::optional<ReplyBody> begin(RequestId request, const std::string& caller,
                                 const Reserve& wanted);
  Reservation add(const std::string& caller, const Reserve& wanted);
  void store(Reservation reservation, ReservationState state);
  void book(const Reservation& reservation);

  Context& context_;
  Executor& executor_;
  std::map<std::string, Call, std::less<>> calls_;  // By id.
  bool changed_ = true;
};

}  // namespace ferry
