#include "tests/unit/gateway/core/plain_dependencies.h"

#include <algorithm>

#include "gateway/core/origin/elements.h"
#include "gateway/syntax/dependency.h"
#include "schema/logic/lsf_words.h"

namespace ferry::test {
namespace {

bool isOver(const PlainDependencies::Part& part) {
  return part.state == JobState::Done || part.state == JobState::Exited;
}

bool testsElements(const ConditionStep& step) {
  return step.test == ConditionTest::PostDone ||
         (step.test == ConditionTest::Exit && step.comparison != Comparison::None);
}

}  // namespace

bool PlainDependencies::Entry::hasEnded() const { return std::ranges::all_of(parts, isOver); }

std::vector<JobId> PlainDependencies::idsOf(const std::string& user, const StatedStep& stated,
                                            JobId before) const {
  if (stated.id) return jobs.contains(stated.id) ? std::vector{stated.id} : std::vector<JobId>();
  const auto matches = [&](const std::string& owner, const std::string& name) {
    return owner == user &&
           (stated.nameIsPrefix ? name.starts_with(stated.name) : name == stated.name);
  };
  std::vector<JobId> ids;
  for (const auto& [id, job] : jobs) {
    if (job.listed && matches(job.user, job.name)) ids.push_back(id);
  }
  const bool noneListed = ids.empty();
  for (const auto& [name, id] : latest_) {
    if (noneListed && matches(name.first, name.second)) ids.push_back(id);
  }
  if (before) std::erase_if(ids, [&](JobId id) { return id >= before; });
  if (meansLatest_ && !stated.nameIsPrefix && !ids.empty()) return {std::ranges::max(ids)};
  return ids;
}

std::optional<Condition> PlainDependencies::resolve(const std::string& user,
                                                    const std::string& text, JobId before,
                                                    JobId self) const {
  Condition condition;
  for (const StatedStep& stated : syntax::parseDependency(text)) {
    ConditionStep& step = condition.emplace_back(stated.step);
    if (stated.text.empty()) continue;
    for (const JobId id : idsOf(user, stated, before)) {
      if (id == self) continue;
      const Entry& job = jobs.at(id);
      const bool each = job.isArray() && testsElements(step);
      for (std::uint32_t index = each ? 1 : 0; index <= (each ? job.parts.size() : 0); ++index)
        step.jobs.push_back({"", id, index});
    }
    if (step.jobs.empty()) return std::nullopt;
  }
  return condition;
}

void PlainDependencies::list(JobId id) {
  Entry& job = jobs.at(id);
  job.listed = true;
  JobId& latest = latest_[{job.user, job.name}];
  latest = std::max(latest, id);
}

void PlainDependencies::dropIfLatest(JobId id) {
  std::erase_if(latest_, [&](const auto& entry) { return entry.second == id; });
}

void PlainDependencies::rename(JobId id, const std::string& name) {
  if (jobs.at(id).name == name) return;
  dropIfLatest(id);
  jobs.at(id).name = name;
  list(id);
}

void PlainDependencies::forget(JobId id) {
  for (const auto& [other, job] : jobs) {
    for (const ConditionStep& step : job.waitsFor.value_or(Condition())) {
      if (std::ranges::count(step.jobs, id, &JobRef::id) > 0) return;
    }
  }
  dropIfLatest(id);
  jobs.erase(id);
}

std::optional<JobView> PlainDependencies::viewOf(const JobRef& ref) const {
  const Entry& job = jobs.at(ref.id);
  JobView view;
  if (job.isArray() && ref.index == 0) {
    ArrayStatus& status = view.array.emplace();
    for (const Part& part : job.parts) ++counterFor(status, part.state);
    return view;
  }
  const Part& part = job.parts.at(std::max(ref.index, 1U) - 1);
  view.state = part.state;
  if (isOver(part))
    view.result = {.hasExitCode = part.exitCode.has_value(), .exitCode = part.exitCode.value_or(0)};
  return view;
}

ConditionState PlainDependencies::stateOf(const Condition& condition) const {
  return combine(condition, [&](std::size_t at) {
    ConditionState state = ConditionState::Holds;
    for (const JobRef& job : condition[at].jobs)
      state = std::min(state, judge(condition[at], viewOf(job)));
    return state;
  });
}

// All conditions are evaluated before any is acted on. Returns whether an orphan has ended.
bool PlainDependencies::decideAll() {
  std::map<JobId, ConditionState> states;
  for (const auto& [id, job] : jobs) {
    if (job.waitsFor) states[id] = stateOf(*job.waitsFor);
  }
  bool anyEnded = false;
  for (const auto& [id, state] : states) {
    Entry& job = jobs.at(id);
    const bool ends = state == ConditionState::Never && job.killsOrphan;
    if (ends) job.parts = {{JobState::Exited}};
    if (ends || state >= ConditionState::ForNow) job.waitsFor.reset();
    anyEnded |= ends;
  }
  return anyEnded;
}

void PlainDependencies::settle() {
  for (bool started = true; started;) {
    while (decideAll()) continue;
    started = false;
    for (auto& [id, job] : jobs) {
      for (Part& part : job.parts) {
        if (job.waitsFor || part.state != JobState::Pending) continue;
        part.state = JobState::Running;
        started = true;
      }
    }
  }
}

}  // namespace ferry::test
