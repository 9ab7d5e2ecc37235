// Dependencies against a plain evaluator, through all that can happen to the jobs that they name.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <array>
#include <random>

#include "gateway/core/origin/job_queries.h"
#include "tests/unit/gateway/core/lone_gateway.h"
#include "tests/unit/gateway/core/plain_dependencies.h"

namespace ferry::test {
namespace {

class DependencyMeaning : public testing::TestWithParam<std::uint32_t> {
 protected:
  using Entry = PlainDependencies::Entry;

  static bool meansLatest() { return GetParam() % 4 == 3; }
  static Config config() {
    Config made = LoneGateway::plainConfig();
    made.dependsOnLatest = meansLatest();
    return made;
  }

  std::uint32_t below(std::size_t count) { return static_cast<std::uint32_t>(random() % count); }
  std::string someName() { return below(2) == 0 ? "step" : fmt::format("map{}", below(40)); }

  std::string someTerm() {
    constexpr std::array kJobs{"step", "step", "map*", "map*", "map1*", "*"};
    const std::string jobs =
        below(8) == 0 ? std::to_string(1 + below(lastId.value + 1)) : kJobs.at(below(kJobs.size()));
    constexpr std::array kTests{"done", "ended", "ended", "started", "exit", "post_done"};
    if (below(10) == 0) return fmt::format("exit({}, >{})", jobs, below(2));
    return fmt::format("{}{}({})", below(12) == 0 ? "!" : "", kTests.at(below(kTests.size())),
                       jobs);
  }

  std::string someCondition() {
    std::string text = someTerm();
    while (below(4) == 0) {
      text += below(2) == 0 ? " && " : " || ";
      text += someTerm();
    }
    return text;
  }

  void submit(bool waits) {
    Entry job{.user = below(10) == 0 ? "bob" : "ann", .name = someName()};
    if (waits) job.text = someCondition();
    job.killsOrphan = waits && below(4) == 0;
    const bool hold = below(3) == 0;
    job.parts.resize(!waits && below(5) == 0 ? 3 : 1, {hold ? JobState::Held : JobState::Pending});
    Submit request = LoneGateway::job(job.name, job.text, hold);
    request.token = gateway.newToken();
    request.details.killsOrphan = job.killsOrphan;
    if (job.isArray()) request.details.indexes = {{1, 3}};
    if (waits) job.waitsFor = plain.resolve(job.user, job.text);
    const ReplyBody reply = gateway.ask(job.user, request);
    ASSERT_EQ(std::holds_alternative<Submitted>(reply), !waits || job.waitsFor) << job.text;
    if (!std::holds_alternative<Submitted>(reply)) return;
    lastId = std::get<Submitted>(reply).id;
    plain.jobs[lastId] = job;
    plain.list(lastId);
  }

  // Takes one job or element a step nearer to its end. A job that waits is killed if `ends` is set.
  void advance(JobId id, std::uint32_t nth, bool ends) {
    Entry& job = plain.jobs.at(id);
    PlainDependencies::Part& part = job.parts.at(nth);
    const JobKey key{id, job.isArray() ? nth + 1 : 0};
    if (part.state == JobState::Running) {
      const std::int32_t code = below(8) == 0 ? static_cast<std::int32_t>(1 + below(2)) : 0;
      gateway.end(key, code);
      part = {code == 0 ? JobState::Done : JobState::Exited, code};
    } else if (ends && (part.state == JobState::Held || part.state == JobState::Pending)) {
      gateway.control({key.ref()}, Action::Kill);
      part = {JobState::Exited};
      job.waitsFor.reset();
    } else if (part.state == JobState::Held) {
      gateway.control({key.ref()}, Action::Resume);
      part.state = JobState::Pending;
    }
    plain.settle();
  }

  void requeue(JobId id) {
    Entry& job = plain.jobs.at(id);
    if (job.isArray() || !job.hasEnded()) return;
    const bool waitsAgain = !job.parts[0].exitCode && !job.text.empty();
    if (waitsAgain) job.waitsFor = plain.resolve(job.user, job.text, id);
    const bool accepted =
        gateway.control({{"", id}}, Action::RequeueHeld).at(0) == ControlOutcome::Accepted;
    ASSERT_EQ(accepted, !waitsAgain || job.waitsFor);
    if (!accepted) return;
    job.parts = {{JobState::Held}};
    plain.list(id);
  }

  void modify(JobId id) {
    Entry& job = plain.jobs.at(id);
    if (job.isArray() || job.hasEnded() || job.parts[0].state == JobState::Running) return;
    const bool renames = below(2) == 0;
    const Submit values =
        renames ? LoneGateway::job(someName()) : LoneGateway::job("", someCondition());
    const std::string& text = values.details.dependency;
    const auto condition = renames ? std::nullopt : plain.resolve(job.user, text, {}, id);
    const ReplyBody reply = gateway.ask(
        job.user, ModifyJob{gateway.newToken(), {"", id}, values, {renames ? "J" : "w"}});
    ASSERT_EQ(std::holds_alternative<Modified>(reply), renames || condition) << text;
    if (renames) plain.rename(id, values.name);
    if (!condition) return;
    job.waitsFor = condition;
    job.text = text;
  }

  // A job that runs again may still have the tasks of its earlier end, which must do nothing.
  void expire(JobId id, bool forgets) {
    Entry& job = plain.jobs.at(id);
    if (job.isArray() && !job.hasEnded()) return;
    gateway.expire(id, CleanupKind::Unlist);
    if (forgets) gateway.expire(id, CleanupKind::Forget);
    if (!job.hasEnded()) return;
    job.listed = false;
    if (forgets) plain.forget(id);
    ASSERT_EQ(gateway.store().findEnded({"", id}).has_value(), plain.jobs.contains(id));
  }

  // Afterwards `map*` means the latest job of each name in the history.
  void unlistAllMaps() {
    for (auto& [id, job] : plain.jobs) {
      if (!job.name.starts_with("map") || !job.listed) continue;
      for (std::uint32_t nth = 0; nth < job.parts.size(); ++nth) advance(id, nth, true);
      expire(id, false);
    }
  }

  void takeStep() {
    const auto chosen = plain.jobs.lower_bound({1 + below(lastId.value)});
    const std::uint32_t kind = chosen == plain.jobs.end() ? 0 : below(200);
    if (kind < 55) return submit(kind >= 10);
    const JobId id = chosen->first;
    if (kind < 130) return advance(id, below(chosen->second.parts.size()), below(4) == 0);
    if (kind < 150) return requeue(id);
    if (kind < 170) return modify(id);
    if (kind < 192) return expire(id, below(2) == 0);
    if (kind < 196) return gateway.passTime(std::chrono::minutes(6));
    if (kind < 199) return gateway.restart();
    unlistAllMaps();
    submit(true);
  }

  void compare() {
    ListJobs gated{.withVerdicts = true};
    for (const auto& [id, job] : plain.jobs) {
      const auto stored = gateway.jobs.find({id});
      ASSERT_EQ(stored == gateway.jobs.end(), job.hasEnded()) << id.value << ": " << job.text;
      if (job.hasEnded() || job.isArray()) continue;
      ASSERT_EQ(stored->second.gate != nullptr, job.waitsFor.has_value())
          << id.value << ": " << job.text;
      ASSERT_EQ(unfinishedState(stored->second), job.parts[0].state) << id.value;
      if (job.waitsFor && job.parts[0].state == JobState::Pending) gated.jobs.push_back({"", id});
      if (job.waitsFor && stored->second.gate->condition[0].set) ++sharedSeen;
    }
    const ReplyBody reply = gateway.ask("ops", gated);
    for (const JobView& job : std::get<JobPage>(reply).jobs) {
      const bool never =
          plain.stateOf(*plain.jobs.at(job.ref.id).waitsFor) == ConditionState::Never;
      ASSERT_EQ(job.verdicts.at(0).cause, never ? Cause::DependencyNeverHolds : Cause::Dependency)
          << job.ref.id.value;
    }
  }

  std::mt19937 random{GetParam()};
  LoneGateway gateway{config()};
  PlainDependencies plain{meansLatest()};
  JobId lastId;
  std::size_t sharedSeen = 0;
};

INSTANTIATE_TEST_SUITE_P(Seed, DependencyMeaning, testing::Range(0U, 8U),
                         testing::PrintToStringParamName());

TEST_P(DependencyMeaning, IsThatOfAPlainEvaluator) {
  for (int step = 0; step < 500; ++step) {
    SCOPED_TRACE(step);
    ASSERT_NO_FATAL_FAILURE(step < 40 ? submit(false) : takeStep());
    plain.settle();
    ASSERT_NO_FATAL_FAILURE(compare());
  }
  EXPECT_GT(sharedSeen, 0U);
}

}  // namespace
}  // namespace ferry::test
