#include "gateway/core/scheduling/reservation_manager.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "gateway/core/executor/launch_inputs.h"
#include "gateway/syntax/resources/resource_words.h"
#include "gateway/syntax/words.h"

namespace ferry {
namespace {

using syntax::Error;

constexpr std::size_t kMostReservations = 256;
constexpr Seconds kRetryAfter{3};

Reservation shown(const Reservations& reservations, Reservation reservation) {
  reservation.usedSlots = reservations.usedSlots(reservation.id);
  reservation.token = {};
  return reservation;
}

Failure unconfirmed() {
  return {FailureKind::Busy, "The back end has yet to confirm the reservation"};
}

}  // namespace

ReservationList listReservations(const Reservations& reservations) {
  ReservationList list;
  for (const auto& [id, entry] : reservations.entries())
    list.reservations.push_back(shown(reservations, entry.record));
  std::ranges::sort(list.reservations, {}, &Reservation::number);
  return list;
}

BookingContext ReservationManager::bookingContext() const {
  const LocalCapacity& local = tables_.capacity.local;
  return {context_.rules(), local.reservations, local.allHosts(context_.config()), context_.now()};
}

void ReservationManager::take(RequestId request, const std::string& caller, const Reserve& wanted) {
  std::optional<ReplyBody> reply;
  try {
    reply = begin(request, caller, wanted);
  } catch (const Error& error) {
    reply = Failure{FailureKind::Refused, error.what()};
  }
  if (reply) turn_.answer(request, std::move(*reply));
}

std::optional<ReplyBody> ReservationManager::begin(RequestId request, const std::string& caller,
                                                   const Reserve& wanted) {
  if (wanted.token == Token{} || wanted.action == ReserveAction::Unset)
    throw Error("Request is not understood");
  const Reservations& reservations = tables_.capacity.local.reservations;
  // A repeated request gets the same answer as the first.
  for (const auto& [id, entry] : reservations.entries()) {
    if (entry.record.token != wanted.token) continue;
    if (entry.record.state == ReservationState::Booking) return unconfirmed();
    return ReservationList{{shown(reservations, entry.record)}};
  }
  Call call{.onRequest = true, .request = request};
  Reservation reservation;
  if (wanted.action == ReserveAction::Add) {
    reservation = add(caller, wanted);
  } else {
    const Reservations::Entry* present = reservations.find(wanted.id);
    if (present == nullptr || present->record.state == ReservationState::Cancelling)
      return Failure{FailureKind::NotFound, syntax::excerpt(wanted.id) + ": No such reservation"};
    if (const auto other = calls_.find(wanted.id); other != calls_.end() && !other->second.retryAt)
      return unconfirmed();
    call.before = present->record;
    reservation = wanted.action == ReserveAction::Modify
                      ? changedReservation(bookingContext(), present->record, wanted)
                      : present->record;
  }
  // These are in the order of ReserveAction.
  constexpr std::array kBookingVerbs{"", "adds", "changes", "deletes"};
  turn_.inform(
      fmt::format("{} {} reservation {}", caller,
                  kBookingVerbs.at(static_cast<std::size_t>(wanted.action)), reservation.id),
      {.user = caller});
  reservation.token = wanted.token;
  if (wanted.action == ReserveAction::Delete) {
    calls_.erase(reservation.id);
    store(reservation, ReservationState::Cancelling);
    return ReservationList{{shown(reservations, reservation)}};
  }
  store(reservation, ReservationState::Booking);
  calls_[reservation.id] = std::move(call);
  book(reservations.find(reservation.id)->record);
  return std::nullopt;
}

Reservation ReservationManager::add(const std::string& caller, const Reserve& wanted) {
  const Reservations& reservations = tables_.capacity.local.reservations;
  if (reservations.entries().size() >= kMostReservations)
    throw Error(fmt::format("A cluster can have {} reservations", kMostReservations));
  // `-U` stores the name as `id@cluster`, which must fit in the bound on a name.
  if (!wanted.id.empty() &&
      (wanted.id.size() > bounds::kNameBytes / 2 || !syntax::isPlainName(wanted.id)))
    throw Error(syntax::excerpt(wanted.id) +
                ": Bad reservation name; use letters, digits, _, . and -");
  if (reservations.find(wanted.id) != nullptr) throw Error(wanted.id + ": The name is in use");
  if (const std::string& problem = tables_.capacity.local.backend().problem; !problem.empty())
    throw Error("The cluster's own scheduler does not answer: " + problem);
  Reservation reservation = newReservation(bookingContext(), wanted.spec);
  const std::vector<std::string> users = syntax::splitWords(wanted.spec.users);
  reservation.number = ++ledger_.changeIdentity().reservationsMade;
  // As in LSF, the numbers in names start at 0.
  reservation.id = wanted.id.empty()
                       ? fmt::format("{:.200}#{}", users.empty() ? "system" : users.front(),
                                     reservation.number - 1)
                       : wanted.id;
  reservation.creator = caller;
  return reservation;
}

void ReservationManager::forget(RequestId request) {
  for (auto& [id, call] : calls_) {
    if (call.request == request) call.request = {};
  }
}

void ReservationManager::store(Reservation reservation, ReservationState state) {
  reservation.state = state;
  ledger_.write(reservation);
  tables_.capacity.local.reservations.put(std::move(reservation), context_.now());
  changed_ = true;
}

void ReservationManager::book(const Reservation& reservation) {
  Booking& booking = turn_.bookings.emplace_back(bookingOf(bookingContext(), reservation));
  booking.name = bookingName(ledger_.identity(), reservation);
  calls_[reservation.id].retryAt.reset();
}

void ReservationManager::booked(const std::string& name, const std::string& problem) {
  Reservations& reservations = tables_.capacity.local.reservations;
  const auto found = std::ranges::find_if(calls_, [&](const auto& call) {
    return bookingName(ledger_.identity(), reservations.find(call.first)->record) == name;
  });
  if (found == calls_.end()) return;
  Reservation reservation = reservations.find(found->first)->record;
  if (!problem.empty() && std::exchange(found->second.lastProblem, problem) != problem)
    turn_.warn(fmt::format("the back end refuses reservation {}: {}", reservation.id, problem));
  if (!problem.empty() && !found->second.onRequest) {
    found->second.retryAt = context_.now().steady + kRetryAfter;
    return;
  }
  const Call call = std::move(calls_.extract(found).mapped());
  ReplyBody reply = ReservationList{{shown(reservations, reservation)}};
  if (!problem.empty()) {
    // A call that timed out may have worked after all, so the back end is also told to undo it.
    reply = Failure{FailureKind::Refused, "The cluster's own scheduler refuses: " + problem};
    reservation.token = {};
    store(call.before.value_or(reservation),
          call.before ? ReservationState::Booking : ReservationState::Cancelling);
  } else if (reservation.state == ReservationState::Cancelling) {
    ledger_.write(DropReservation{reservation.id});
    reservations.erase(reservation.id);
    changed_ = true;
  } else {
    store(std::move(reservation), ReservationState::Booked);
  }
  if (call.request) turn_.answer(call.request, std::move(reply));
}

void ReservationManager::follow() {
  Reservations& reservations = tables_.capacity.local.reservations;
  changed_ |= reservations.advance(context_.now());
  for (const auto& [id, entry] : reservations.entries()) {
    const auto call = calls_.find(id);
    if (call != calls_.end() && !call->second.retryAt) continue;
    if (entry.period.end <= context_.now().wall &&
        entry.record.state != ReservationState::Cancelling)
      store(entry.record, ReservationState::Cancelling);
    const bool due = call == calls_.end() || call->second.retryAt <= context_.now().steady;
    if (due && entry.record.state != ReservationState::Booked) book(entry.record);
  }
  if (!std::exchange(changed_, false)) return;
  attemptController_.followReservations();
  tables_.changes.raiseCapacityGeneration();
  tables_.changes.noteRulesChange();
}

std::optional<SteadyTime> ReservationManager::deadline() const {
  std::optional<SteadyTime> first;
  // A reservation that ends during a call to the back end needs no deadline, since it is looked at
  // again when the call is answered.
  const std::optional<WallTime> next =
      tables_.capacity.local.reservations.nextChange(context_.now().wall);
  if (next) first = context_.now().steady + (*next - context_.now().wall);
  for (const auto& [id, call] : calls_) first = earlier(first, call.retryAt);
  return first;
}

}  // namespace ferry
