#include "gateway/policy/reservations/reservations.h"

#include <algorithm>

#include "gateway/syntax/words.h"
#include "schema/logic/host_list.h"
#include "schema/logic/verdict_words.h"

namespace ferry {
namespace {

bool isCancelled(const Reservations::Entry& entry) {
  return entry.record.state == ReservationState::Cancelling;
}

bool mayUse(const Rules& rules, const Reservation& reservation, const std::string& user) {
  return std::ranges::any_of(
      syntax::splitWords(reservation.spec.users),
      [&](const std::string& name) { return rules.matches(name, user).yes(); });
}

}  // namespace

std::string_view reservationId(const JobClass& jobClass) {
  return std::string_view(jobClass.reservation).substr(0, jobClass.reservation->rfind('@'));
}

std::string_view reservationCluster(const JobClass& jobClass) {
  return std::string_view(jobClass.reservation).substr(jobClass.reservation->rfind('@') + 1);
}

Period periodAt(const ReservationSpec& spec, WallTime time, Seconds utcOffset) {
  if (spec.window.empty()) return {spec.begin, spec.end};
  const syntax::Window window = syntax::parseWindow(spec.window);
  time = std::chrono::floor<std::chrono::minutes>(std::max(time, spec.begin));
  const std::chrono::minutes since = window.sinceOpening(syntax::minuteOfWeek(time, utcOffset));
  const WallTime begin =
      time - since + (since < window.length ? std::chrono::minutes(0) : window.period);
  return {begin, begin + window.length};
}

std::vector<HostClass> reservedHosts(const Reservation& reservation,
                                     std::span<const HostClass> classes) {
  std::vector<HostClass> reserved;
  for (const HostShare& share : reservation.hosts) {
    const std::vector<std::string> listed = expandHostList(share.names);
    const std::set<std::string> wanted(listed.begin(), listed.end());
    for (HostClass alike : classes) {
      std::vector<std::string> names = expandHostList(alike.names);
      std::erase_if(names, [&](const std::string& name) { return !wanted.contains(name); });
      alike.hosts = static_cast<std::uint32_t>(names.size());
      alike.names = compressHostList(names);
      alike.slots = share.tasks;
      alike.freeSlots = 0;
      alike.state = HostState::Open;
      if (alike.hosts > 0) reserved.push_back(std::move(alike));
    }
  }
  return reserved;
}

void Reservations::put(Reservation reservation, const Now& now) {
  const std::string id = reservation.id;
  std::uint64_t slots = 0;
  for (const HostShare& share : reservation.hosts)
    slots += expandHostList(share.names).size() * share.tasks;
  entries_[id] = {std::move(reservation), slots};
  advance(now);
}

bool Reservations::advance(const Now& now) {
  bool changed = false;
  for (auto& [id, entry] : entries_) {
    const Period period = periodAt(entry.record.spec, now.wall, now.utcOffset);
    const bool isOn = period.begin <= now.wall && now.wall < period.end && !isCancelled(entry);
    changed |= isOn != entry.isOn || period.begin != entry.period.begin;
    entry.period = period;
    entry.isOn = isOn;
  }
  return changed;
}

std::optional<WallTime> Reservations::nextChange(WallTime now) const {
  std::optional<WallTime> first;
  for (const auto& [id, entry] : entries_) {
    const WallTime next = entry.isOn ? entry.period.end : entry.period.begin;
    if (!isCancelled(entry) && next > now) first = std::min(first.value_or(next), next);
  }
  return first;
}

void Reservations::count(const JobClass& jobClass, Sign sign) {
  if (jobClass.reservation.empty()) return;
  const auto used = used_.try_emplace(std::string(reservationId(jobClass))).first;
  adjust(used->second, sign, jobClass.tasks);
  if (used->second == 0) used_.erase(used);
}

const Reservations::Entry* Reservations::find(std::string_view id) const {
  const auto found = entries_.find(id);
  return found == entries_.end() ? nullptr : &found->second;
}

std::uint64_t Reservations::usedSlots(std::string_view id) const {
  const auto found = used_.find(id);
  return found == used_.end() ? 0 : found->second;
}

std::uint64_t Reservations::idleSlots() const {
  std::uint64_t idle = 0;
  for (const auto& [id, entry] : entries_) {
    if (entry.isOn) idle += entry.slots - std::min(entry.slots, usedSlots(id));
  }
  return idle;
}

std::vector<ResourceHold> Reservations::holds() const {
  std::vector<ResourceHold> holds;
  for (const auto& [id, entry] : entries_) {
    if (isCancelled(entry)) continue;
    const auto [begin, end] = entry.period;
    holds.push_back({begin, end, entry.slots});
    if (entry.record.spec.window.empty()) continue;
    const auto period = syntax::parseWindow(entry.record.spec.window).period;
    holds.push_back({begin + period, end + period, entry.slots});
  }
  return holds;
}

std::optional<Verdict> Reservations::whyNot(const Rules& rules, const JobClass& jobClass,
                                            const Hosts& hosts) const {
  const std::string_view id = reservationId(jobClass);
  const Entry* entry = find(id);
  if (entry == nullptr || isCancelled(*entry)) return because(Cause::ReservationGone, id);
  if (!mayUse(rules, entry->record, jobClass.user))
    return because(Cause::NotInReservation, id, jobClass.user);
  const bool choosesHosts = rules.config->adapter.queuesJobs && !isPlain(jobClass);
  if (jobClass.tasks > entry->slots ||
      (choosesHosts &&
       layOut({reservedHosts(entry->record, hosts.classes), hosts.cluster, hosts.traits}, jobClass,
              HostCondition::Ever)
           .empty())) {
    return because(Cause::ReservationTooSmall, id, entry->slots, usedSlots(id), jobClass.tasks);
  }
  if (!entry->isOn || entry->record.state != ReservationState::Booked) {
    Verdict verdict = because(Cause::ReservationNotActive, id);
    verdict.plannedStart = entry->period.begin;
    return verdict;
  }
  if (usedSlots(id) + jobClass.tasks <= entry->slots) return std::nullopt;
  return because(Cause::ReservationFull, id, entry->slots, usedSlots(id), jobClass.tasks);
}

}  // namespace ferry
