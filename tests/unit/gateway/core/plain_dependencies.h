// What docs/user/dependencies.md says, done in the plainest way: each condition has its own list of
// jobs, and all conditions are evaluated after every change.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "gateway/policy/admission/condition_state.h"

namespace ferry::test {

class PlainDependencies {
 public:
  // A job that is no array, or an element.
  struct Part {
    JobState state = JobState::Held;
    std::optional<std::int32_t> exitCode;  // Absent if it did not run.
  };
  struct Entry {
    std::string user;
    std::string name;
    std::vector<Part> parts;  // An array has several, with the indexes from 1.
    std::string text;         // Its -w.
    bool killsOrphan = false;
    std::optional<Condition> waitsFor;
    bool listed = true;

    [[nodiscard]] bool isArray() const { return parts.size() > 1; }
    [[nodiscard]] bool hasEnded() const;
  };

  explicit PlainDependencies(bool meansLatest) : meansLatest_(meansLatest) {}

  // Returns nothing if the condition is refused. Names leave out the jobs from `before` on, and
  // nothing names `self`.
  [[nodiscard]] std::optional<Condition> resolve(const std::string& user, const std::string& text,
                                                 JobId before = {}, JobId self = {}) const;
  void list(JobId id);
  void rename(JobId id, const std::string& name);
  // Does nothing while a condition names the job.
  void forget(JobId id);
  // Opens gates, ends orphans and starts jobs, until nothing changes.
  void settle();
  [[nodiscard]] ConditionState stateOf(const Condition& condition) const;

  std::map<JobId, Entry> jobs;

 private:
  [[nodiscard]] std::vector<JobId> idsOf(const std::string& user, const StatedStep& stated,
                                         JobId before) const;
  [[nodiscard]] std::optional<JobView> viewOf(const JobRef& ref) const;
  void dropIfLatest(JobId id);
  bool decideAll();

  bool meansLatest_;
  std::map<std::pair<std::string, std::string>, JobId> latest_;  // By user and name.
};

}  // namespace ferry::test
