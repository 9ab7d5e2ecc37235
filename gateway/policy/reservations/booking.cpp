#include "gateway/policy/reservations/booking.h"

#include <fmt/core.h>

#include <algorithm>

#include "gateway/config/parse/values.h"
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

// The names reach a back end's command line, and the first is part of the id.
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

// One that recurs begins with the first window that opens from now on.
void setFirstOpening(ReservationTerms& terms, const Now& now) {
  const WallTime minute = std::chrono::floor<std::chrono::minutes>(now.wall);
  terms.begin = terms.end = {};
  const Period period = periodAt(terms, minute, now.utcOffset);
  terms.begin =
      period.begin < minute ? periodAt(terms, period.end, now.utcOffset).begin : period.begin;
}

void checkTerms(const ReservationTerms& terms, const Now& now) {
  checkUsers(terms.users);
  syntax::checkBound("The description", terms.description.size(), bounds::kTextBytes);
  if (!terms.window.empty()) return;
  if (terms.end <= terms.begin) throw Error("The reservation must end after it begins");
  if (terms.end <= now.wall) throw Error("The reservation's end is in the past");
  if (terms.end > now.wall + kFurthest)
    throw Error("The reservation's end is more than 10 years away");
}

bool overlap(const ReservationTerms& one, const ReservationTerms& other, const Now& now) {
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

// By the other reservations that share any time with this one.
Slots slotsTaken(const Diary& diary, const Reservation& reservation) {
  Slots taken;
  for (const auto& [id, other] : diary.others.entries()) {
    if (id != reservation.id && other.record.state != ReservationState::Cancelling &&
        overlap(reservation.terms, other.record.terms, diary.now))
      addSlots(other.record, taken);
  }
  return taken;
}

// Hosts that are in service come first.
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

// The hosts are chosen as for a job of that shape.
Terms shapeOf(const Config& config, const ReservationTerms& terms) {
  if (terms.count == 0 || terms.count > bounds::kTasks)
    throw Error(fmt::format("-n must be from 1 to {}", bounds::kTasks));
  syntax::checkBound("The requirement", terms.requirement.size(), bounds::kTextBytes);
  syntax::checkBound("The host list", terms.hosts.size(), bounds::kExpressionBytes);
  Terms shape{.tasks = terms.count};
  Requirement& wanted = shape.requirement;
  if (!terms.hosts.empty()) wanted.hosts = syntax::parseHosts(terms.hosts);
  if (!terms.requirement.empty()) {
    syntax::StatedRequirement stated =
        syntax::parseRequirement(terms.requirement, config.resources.dialect);
    if (!stated.usage.empty() || stated.gpu.asked || stated.span)
      throw Error("A reservation's -R takes select, same and order, and neither rusage nor span");
    wanted.select = std::move(stated.select);
    wanted.same = std::move(stated.same);
    wanted.order = std::move(stated.order);
  }
  if (terms.wholeHosts) wanted.span = {SpanKind::Tile, 1};
  return shape;
}

WallTime movedTo(WallTime given, WallTime present, Seconds shift) {
  return given == WallTime() ? present + shift : given;
}

void changeTimes(ReservationTerms& terms, const Reserve& request, const Diary& diary) {
  const auto names = [&](std::string_view option) {
    return std::ranges::count(request.options, option) > 0;
  };
  const bool recurs = !terms.window.empty();
  if (recurs ? names("b") || names("e") : names("t"))
    throw Error(recurs ? "A recurring reservation is changed with -t"
                       : "A one-time reservation is changed with -b and -e");
  const bool isOn = diary.others.find(request.id)->isOn;
  if (isOn && (names("b") || names("t")))
    throw Error("The reservation is active, so it keeps its start");
  if (names("b")) {
    terms.begin =
        movedTo(request.terms.begin, terms.begin, std::chrono::minutes(request.beginMinutes));
    terms.begin = std::max(terms.begin, diary.now.wall);
  }
  if (names("e"))
    terms.end = movedTo(request.terms.end, terms.end, std::chrono::minutes(request.endMinutes));
  if (!names("t")) return;
  if (syntax::parseWindow(request.terms.window).period != syntax::parseWindow(terms.window).period)
    throw Error("A daily reservation cannot become weekly, nor a weekly one daily");
  terms.window = request.terms.window;
  setFirstOpening(terms, diary.now);
}

}  // namespace

Reservation newReservation(const Diary& diary, const ReservationTerms& terms) {
  Reservation reservation{.terms = terms};
  if (terms.window.empty()) {
    reservation.terms.begin =
        std::max<WallTime>(terms.begin, std::chrono::floor<std::chrono::minutes>(diary.now.wall));
    if (terms.end <= diary.now.wall) throw Error("The reservation's end is in the past");
  } else {
    setFirstOpening(reservation.terms, diary.now);
  }
  checkTerms(reservation.terms, diary.now);
  const Terms shape = shapeOf(*diary.rules.config, terms);
  const auto choose = [&](const std::vector<HostClass>& classes) {
    return layOut({classes, diary.hosts.cluster, {.partlyKnown = diary.hosts.habits.partlyKnown}},
                  shape, Moment::Ever);
  };
  const std::vector<HostClass> left =
      hostsLeft(diary.hosts.classes, slotsTaken(diary, reservation), terms.wholeHosts);
  for (const Stretch& stretch : choose(left)) {
    reservation.hosts.push_back({compressHostList(namesOf(left, {stretch})),
                                 terms.wholeHosts ? left[stretch.kind].slots : stretch.tasks});
  }
  if (!reservation.hosts.empty()) return reservation;
  const bool fitsAlone = !choose(hostsLeft(diary.hosts.classes, {}, false)).empty();
  throw Error(fmt::format("Cannot reserve {} {}: {}", terms.count,
                          terms.wholeHosts ? "host(s)" : "slot(s)",
                          fitsAlone ? "other reservations have them for some of that time"
                                    : "not enough hosts in service suit the request"));
}

Reservation changedReservation(const Diary& diary, Reservation reservation,
                               const Reserve& request) {
  if (request.options.empty()) throw Error("No option is specified");
  syntax::checkBound("The request", request.options.size(), bounds::kListEntries, "options");
  ReservationTerms& terms = reservation.terms;
  for (const std::string& option : request.options) {
    if (option == "u") terms.users = request.terms.users;
    if (option == "d") terms.description = request.terms.description;
    if (option == "o") terms.open = request.terms.open;
  }
  changeTimes(terms, request, diary);
  checkTerms(terms, diary.now);
  Slots taken = slotsTaken(diary, reservation);
  const Slots byOthers = taken;
  addSlots(reservation, taken);
  for (const HostClass& alike : diary.hosts.classes) {
    for (const std::string& name : expandHostList(alike.names)) {
      if (byOthers.contains(name) &&
          taken.at(name) > std::max<std::uint64_t>(alike.slots, byOthers.at(name)))
        throw Error(fmt::format("Other reservations have host <{}> for some of that time", name));
    }
  }
  return reservation;
}

Booking bookingOf(const Diary& diary, const Reservation& reservation) {
  const ReservationTerms& terms = reservation.terms;
  const auto [begin, end] = periodAt(terms, diary.now.wall, diary.now.utcOffset);
  Booking booking{.cancels = reservation.state == ReservationState::Cancelling,
                  .hosts = reservation.hosts,
                  .wholeHosts = true,
                  .begin = begin,
                  .end = end,
                  .open = terms.open};
  if (!terms.window.empty())
    booking.recurrence = syntax::parseWindow(terms.window).period == syntax::kDay
                             ? Recurrence::Daily
                             : Recurrence::Weekly;
  Slots slots;
  addSlots(reservation, slots);
  for (const HostClass& alike : diary.hosts.classes) {
    for (const std::string& name : expandHostList(alike.names)) {
      if (slots.contains(name) && slots.at(name) < alike.slots) booking.wholeHosts = false;
    }
  }
  const Rules& rules = diary.rules;
  std::set<std::string> users;
  for (const std::string& name : syntax::splitWords(terms.users)) {
    if (!rules.directory.isGroup(*rules.config, name)) users.emplace(conf::withoutSlash(name));
    for (const std::string& user : rules.directory.knownUsers()) {
      if (!rules.directory.isGroup(*rules.config, user) &&
          rules.directory.matches(*rules.config, name, user).yes())
        users.insert(user);
    }
  }
  booking.users.assign(users.begin(), users.end());
  return booking;
}

}  // namespace ferry
