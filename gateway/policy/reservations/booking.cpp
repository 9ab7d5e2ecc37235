#include "gateway/policy/reservations/booking.h"

#include <fmt/core.h>

#include <algorithm>

#include "gateway/config/parse/values.h"
#include "gateway/policy/hosts/group_choices.h"
#include "gateway/syntax/resources/requirement.h"
#include "gateway/syntax/resources/resource_options.h"
#include "gateway/syntax/resources/resource_words.h"
#include "gateway/syntax/words.h"
#include "schema/logic/host_list.h"

namespace ferry {
namespace {

using syntax::Error;
using Slots = std::map<std::string, std::uint64_t>;  // By host.

constexpr Seconds kFurthest = std::chrono::years(10);

// The names must be plain, because they reach a back end's command line, and the first becomes part
// of the reservation's id.
void checkUsers(const std::string& users) {
  syntax::checkBound("The list of users", users.size(), bounds::kTextBytes);
  for (const std::string& name : syntax::splitWords(users)) {
    if (syntax::lowerCase(name) == "all")
      throw Error("A reservation is for named users or groups, not for all");
    std::string plain(conf::withoutSlash(name));
    std::ranges::replace(plain, '@', '.');
    if (!syntax::isPlainName(plain))
      throw Error(syntax::excerpt(name) + ": Bad user or group name");
  }
}

// A recurring reservation begins with the first window that opens from now on.
void setFirstOpening(ReservationSpec& spec, const Now& now) {
  const WallTime minute = std::chrono::floor<std::chrono::minutes>(now.wall);
  spec.begin = spec.end = {};
  const Period period = periodAt(spec, minute, now.utcOffset);
  spec.begin =
      period.begin < minute ? periodAt(spec, period.end, now.utcOffset).begin : period.begin;
}

void checkSpec(const ReservationSpec& spec, const Now& now) {
  checkUsers(spec.users);
  syntax::checkBound("The description", spec.description.size(), bounds::kTextBytes);
  if (!spec.window.empty()) return;
  if (spec.end <= spec.begin) throw Error("The reservation must end after it begins");
  if (spec.end <= now.wall) throw Error("The reservation's end is in the past");
  if (spec.end > now.wall + kFurthest)
    throw Error("The reservation's end is more than 10 years away");
}

bool overlap(const ReservationSpec& one, const ReservationSpec& other, const Now& now) {
  // Enough to get round a week of daily windows.
  constexpr int kMostSteps = 20;
  WallTime time = now.wall;
  for (int step = 0; step < kMostSteps; ++step) {
    const Period a = periodAt(one, time, now.utcOffset);
    const Period b = periodAt(other, time, now.utcOffset);
    if (std::min(a.end, b.end) <= time) return false;
    time = std::max(a.begin, b.begin);
    if (time < std::min(a.end, b.end)) return true;
  }
  return false;
}

void addSlots(const Reservation& reservation, Slots& slots) {
  for (const HostShare& share : reservation.hosts) {
    for (const std::string& name : expandHostList(share.names)) slots[name] += share.tasks;
  }
}

// The slots on each host that are taken by other reservations which overlap this one in time.
Slots slotsTaken(const BookingContext& bookings, const Reservation& reservation) {
  Slots taken;
  for (const auto& [id, other] : bookings.others.entries()) {
    if (id != reservation.id && other.record.state != ReservationState::Cancelling &&
        overlap(reservation.spec, other.record.spec, bookings.now))
      addSlots(other.record, taken);
  }
  return taken;
}

// The hosts that are not down, less the slots that are taken. Those in service come first.
std::vector<HostClass> hostsLeft(std::span<const HostClass> classes, const Slots& taken,
                                 bool untouchedOnly) {
  std::vector<HostClass> left;
  for (const HostClass& alike : classes) {
    if (alike.state == HostState::Unavailable) continue;
    std::map<std::uint64_t, std::vector<std::string>> byTaken;
    for (std::string& name : expandHostList(alike.names)) {
      const auto found = taken.find(name);
      byTaken[found == taken.end() ? 0 : found->second].push_back(std::move(name));
    }
    for (const auto& [slots, names] : byTaken) {
      if (slots >= alike.slots || (untouchedOnly && slots > 0)) continue;
      HostClass& part = left.emplace_back(alike);
      part.hosts = static_cast<std::uint32_t>(names.size());
      part.names = compressHostList(names);
      part.slots -= static_cast<std::uint32_t>(slots);
    }
  }
  std::ranges::stable_sort(left, {},
                           [](const HostClass& alike) { return alike.state == HostState::Closed; });
  return left;
}

// A job class that asks for what the reservation does, so that layOut() can choose its hosts.
JobClass shapeOf(const BookingContext& bookings, const ReservationSpec& spec) {
  const Config& config = *bookings.rules.config;
  if (spec.count == 0 || spec.count > bounds::kTasks)
    throw Error(fmt::format("-n must be from 1 to {}", bounds::kTasks));
  syntax::checkBound("The requirement", spec.requirement.size(), bounds::kTextBytes);
  syntax::checkBound("The host list", spec.hosts.size(), bounds::kExpressionBytes);
  JobClass shape{.tasks = spec.count};
  Requirement& wanted = shape.requirement;
  if (!spec.hosts.empty()) {
    wanted.hosts = syntax::parseHosts(spec.hosts);
    HostGroups groups(config.hostGroups);
    groups.addHosts(config.cluster, bookings.hosts.classes);
    resolveHostGroups(groups, wanted);
  }
  if (!spec.requirement.empty()) {
    StatedRequirement stated = syntax::parseRequirement(spec.requirement, config.resources.dialect);
    if (!stated.usage.empty() || stated.gpu.asked || stated.span)
      throw Error("A reservation's -R takes select, same and order, and neither rusage nor span");
    wanted.select = syntax::resolveSelect(stated.select, config.resources.dialect);
    wanted.same = std::move(stated.same);
    wanted.order = std::move(stated.order);
  }
  if (spec.wholeHosts) wanted.span = {SpanKind::Tile, 1};
  return shape;
}

WallTime movedTo(WallTime given, WallTime present, Seconds shift) {
  return given == WallTime() ? present + shift : given;
}

void changeTimes(ReservationSpec& spec, const Reserve& request, const BookingContext& bookings) {
  const auto names = [&](std::string_view option) {
    return std::ranges::count(request.options, option) > 0;
  };
  const bool recurs = !spec.window.empty();
  if (recurs ? names("b") || names("e") : names("t"))
    throw Error(recurs ? "A recurring reservation is changed with -t"
                       : "A one-time reservation is changed with -b and -e");
  const bool isOn = bookings.others.find(request.id)->isOn;
  if (isOn && (names("b") || names("t")))
    throw Error("The reservation is active, so it keeps its start");
  if (names("b")) {
    spec.begin =
        movedTo(request.spec.begin, spec.begin, std::chrono::minutes(request.beginMinutes));
    spec.begin = std::max(spec.begin, bookings.now.wall);
  }
  if (names("e"))
    spec.end = movedTo(request.spec.end, spec.end, std::chrono::minutes(request.endMinutes));
  if (!names("t")) return;
  if (syntax::parseWindow(request.spec.window).period != syntax::parseWindow(spec.window).period)
    throw Error("A daily reservation cannot become weekly, nor a weekly one daily");
  spec.window = request.spec.window;
  setFirstOpening(spec, bookings.now);
}

}  // namespace

Reservation newReservation(const BookingContext& bookings, const ReservationSpec& spec) {
  Reservation reservation{.spec = spec};
  if (spec.window.empty()) {
    reservation.spec.begin =
        std::max<WallTime>(spec.begin, std::chrono::floor<std::chrono::minutes>(bookings.now.wall));
    if (spec.end <= bookings.now.wall) throw Error("The reservation's end is in the past");
  } else {
    setFirstOpening(reservation.spec, bookings.now);
  }
  checkSpec(reservation.spec, bookings.now);
  const JobClass shape = shapeOf(bookings, spec);
  const auto choose = [&](const std::vector<HostClass>& classes) {
    return layOut(
        {classes, bookings.hosts.cluster, {.partlyKnown = bookings.hosts.traits.partlyKnown}},
        shape, HostCondition::Ever);
  };
  const std::vector<HostClass> left =
      hostsLeft(bookings.hosts.classes, slotsTaken(bookings, reservation), spec.wholeHosts);
  for (const HostRange& range : choose(left)) {
    reservation.hosts.push_back({compressHostList(namesOf(left, {range})),
                                 spec.wholeHosts ? left[range.kind].slots : range.tasks});
  }
  if (!reservation.hosts.empty()) return reservation;
  const bool fitsAlone = !choose(hostsLeft(bookings.hosts.classes, {}, false)).empty();
  throw Error(fmt::format("Cannot reserve {} {}: {}", spec.count,
                          spec.wholeHosts ? "host(s)" : "slot(s)",
                          fitsAlone ? "other reservations have them for some of that time"
                                    : "not enough hosts in service suit the request"));
}

Reservation changedReservation(const BookingContext& bookings, Reservation reservation,
                               const Reserve& request) {
  if (request.options.empty()) throw Error("No option is specified");
  syntax::checkBound("The request", request.options.size(), bounds::kListEntries, "options");
  ReservationSpec& spec = reservation.spec;
  for (const std::string& option : request.options) {
    if (option == "u") spec.users = request.spec.users;
    if (option == "d") spec.description = request.spec.description;
    if (option == "o") spec.open = request.spec.open;
  }
  changeTimes(spec, request, bookings);
  checkSpec(spec, bookings.now);
  Slots taken = slotsTaken(bookings, reservation);
  const Slots byOthers = taken;
  addSlots(reservation, taken);
  for (const HostClass& alike : bookings.hosts.classes) {
    for (const std::string& name : expandHostList(alike.names)) {
      if (byOthers.contains(name) &&
          taken.at(name) > std::max<std::uint64_t>(alike.slots, byOthers.at(name)))
        throw Error(fmt::format("Other reservations have host <{}> for some of that time", name));
    }
  }
  return reservation;
}

Booking bookingOf(const BookingContext& bookings, const Reservation& reservation) {
  const ReservationSpec& spec = reservation.spec;
  const auto [begin, end] = periodAt(spec, bookings.now.wall, bookings.now.utcOffset);
  Booking booking{.cancels = reservation.state == ReservationState::Cancelling,
                  .hosts = reservation.hosts,
                  .wholeHosts = true,
                  .begin = begin,
                  .end = end,
                  .open = spec.open};
  if (!spec.window.empty())
    booking.recurrence = syntax::parseWindow(spec.window).period == syntax::kDay
                             ? Recurrence::Daily
                             : Recurrence::Weekly;
  Slots slots;
  addSlots(reservation, slots);
  for (const HostClass& alike : bookings.hosts.classes) {
    for (const std::string& name : expandHostList(alike.names)) {
      if (slots.contains(name) && slots.at(name) < alike.slots) booking.wholeHosts = false;
    }
  }
  const Rules& rules = bookings.rules;
  std::set<std::string> users;
  for (const std::string& name : syntax::splitWords(spec.users)) {
    if (!rules.directory.isGroup(*rules.config, name)) users.emplace(conf::withoutSlash(name));
    for (const std::string& user : rules.directory.knownUsers()) {
      if (!rules.directory.isGroup(*rules.config, user) && rules.matches(name, user).yes())
        users.insert(user);
    }
  }
  booking.users.assign(users.begin(), users.end());
  return booking;
}

}  // namespace ferry
