#include "gateway/core/executor/attempt_table.h"

#include <fmt/core.h>

#include <utility>

#include "gateway/policy/placement/demand.h"
#include "schema/logic/file_copies.h"
#include "schema/logic/verdict_words.h"

namespace ferry {

const AttemptEntry* AttemptTable::find(const AttemptKey& key) const {
  const auto found = entries_.find(key);
  return found == entries_.end() ? nullptr : &found->second;
}

AttemptEntry* AttemptTable::find(const AttemptKey& key) {
  const auto found = entries_.find(key);
  return found == entries_.end() ? nullptr : &found->second;
}

AttemptEntry* AttemptTable::findFrom(const std::string& origin, const AttemptKey& key) {
  if (key.origin == origin) return find(key);
  turn_.warn(fmt::format("{} spoke of a job that it did not send", origin), {.peer = origin});
  return nullptr;
}

std::vector<AttemptEntry*> AttemptTable::sentBy(std::string_view origin) {
  std::vector<AttemptEntry*> found;
  for (auto entry = entries_.lower_bound({.origin = std::string(origin)});
       entry != entries_.end() && (origin.empty() || entry->first.origin == origin); ++entry)
    found.push_back(&entry->second);
  return found;
}

const AttemptEntry* AttemptTable::findJob(const JobRef& job) const {
  const AttemptEntry* latest = nullptr;
  for (auto next = entries_.lower_bound({.origin = job.origin, .id = job.id, .index = job.index});
       next != entries_.end() && next->first.job() == job; ++next) {
    const AttemptEntry& entry = next->second;
    if (entry.phase() == Phase::Returned) continue;
    if (latest == nullptr || entry.attempt.received >= latest->attempt.received) latest = &entry;
  }
  return latest;
}

std::vector<const AttemptEntry*> AttemptTable::elementsOf(const JobRef& array) const {
  std::vector<const AttemptEntry*> elements;
  if (array.index != 0) return elements;
  for (auto next = entries_.lower_bound({.origin = array.origin, .id = array.id, .index = 1});
       next != entries_.end() && next->first.origin == array.origin && next->first.id == array.id;
       ++next) {
    if (next->second.phase() != Phase::Returned) elements.push_back(&next->second);
  }
  return elements;
}

void AttemptTable::restore(Attempt attempt) {
  AttemptEntry& entry = insert(std::move(attempt));
  entry.drive.restored = true;
  entry.drive.needsInspection = entry.attempt.prepared;
  if (entry.attempt.intent != Intent::Run || entry.phase() == Phase::Suspended)
    entry.drive.runner.told.reset();
}

AttemptEntry& AttemptTable::add(Attempt attempt) {
  AttemptEntry& entry = insert(std::move(attempt));
  markChanged(entry);
  return entry;
}

AttemptEntry& AttemptTable::insert(Attempt attempt) {
  AttemptEntry& entry = entries_[attempt.key];
  tables_.specs.share(attempt.spec);
  std::shared_ptr<const JobClass> jobClass = attempt.spec.jobClass;
  if (!isOwn(context_, attempt)) {
    jobClass = std::make_shared<const JobClass>(receivedJobClass(
        context_.config(), attempt.spec, attempt.execution.account, attempt.queue));
  }
  entry.jobClass = withTasks(std::move(jobClass), attempt.tasks);
  entry.hasInputs = !attempt.sharedFiles && !isOwn(context_, attempt) &&
                    !inputsOf(attempt.key, attempt.spec, attempt.details, attempt.mobility).empty();
  entry.position = {attempt.arrivedAfter, ++arrivals_};
  entry.attempt = std::move(attempt);
  ledger_.holdContents(entry.attempt.spec);
  count(entry, Sign::Add);
  return entry;
}

void AttemptTable::update(AttemptEntry& entry, const std::function<void(Attempt&)>& change) {
  count(entry, Sign::Remove);
  change(entry.attempt);
  entry.jobClass = withTasks(entry.jobClass, entry.attempt.tasks);
  count(entry, Sign::Add);
  markChanged(entry);
}

void AttemptTable::recount(AttemptEntry& entry, const std::function<void()>& change) {
  count(entry, Sign::Remove);
  change();
  count(entry, Sign::Add);
}

void AttemptTable::markChanged(const AttemptEntry& entry) {
  const Attempt& attempt = entry.attempt;
  unstored_.insert(attempt.key);
  if (!isOwn(context_, attempt)) tables_.changes.noteReceivedChange(attempt.key.job());
}

void AttemptTable::remove(AttemptEntry& entry) {
  count(entry, Sign::Remove);
  ledger_.releaseContents(entry.attempt.spec);
  markChanged(entry);
  entries_.erase(entries_.find(entry.attempt.key));
}

bool AttemptTable::mayStart(const Attempt& attempt) const {
  return isOwn(context_, attempt) ? !quarantine_.holds(attempt.key.id)
                                  : trusted_.contains(attempt.key.origin);
}

Verdict AttemptTable::whyUntrusted(const AttemptEntry& entry) const {
  return withPlace(
      isOwn(context_, entry.attempt) ? quarantine_.why() : because(Cause::OriginUnheard),
      context_.cluster(), entry.attempt.queue);
}

bool AttemptTable::noteBackendFigures() {
  const std::set<AttemptKey> started = counters_.takeStarted();
  for (const AttemptKey& key : started) {
    if (AttemptEntry* entry = find(key)) counters_.countRoom(*entry);
  }
  return !started.empty();
}

void AttemptTable::recount() {
  for (const auto& [key, entry] : entries_) counters_.countUse(entry, Sign::Add);
}

void AttemptTable::flush() {
  for (const AttemptKey& key : std::exchange(unstored_, {})) {
    const AttemptEntry* entry = find(key);
    ledger_.write(entry == nullptr ? Change(DropAttempt{key}) : Change(entry->attempt));
  }
}

void AttemptTable::count(AttemptEntry& entry, Sign sign) {
  counters_.count(entry, sign);
  if (entry.phase() != Phase::Starting) inBackendQueue_.erase(entry.attempt.key);
  if (sign == Sign::Add && entry.phase() == Phase::Waiting && entry.awaitsInputs()) {
    awaitingInputs_.insert(entry.attempt.key);
  } else if (entry.hasInputs) {
    awaitingInputs_.erase(entry.attempt.key);
  }
  // This cluster's own jobs wait in the backlog as jobs, before they have an attempt.
  if (!isOwn(context_, entry.attempt)) countInBacklog(entry, sign);
}

void AttemptTable::countInBacklog(AttemptEntry& entry, Sign sign) {
  const Attempt& attempt = entry.attempt;
  if (std::exchange(entry.inBacklog, false)) {
    tables_.backlog.remove(attempt.key.origin, *entry.jobClass, entry.position);
    byArrival_.erase(entry.position.arrival);
  }
  if (sign == Sign::Add && entry.phase() == Phase::Waiting && attempt.intent == Intent::Run &&
      !attempt.mayHaveRun && !entry.awaitsInputs() && mayStart(attempt)) {
    entry.inBacklog = true;
    entry.jobClass = tables_.backlog.add(attempt.key.origin, entry.jobClass, entry.position);
    byArrival_[entry.position.arrival] = &entry;
  }
}

}  // namespace ferry
