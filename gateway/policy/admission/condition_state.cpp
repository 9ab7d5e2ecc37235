#include "gateway/policy/admission/condition_state.h"

#include <algorithm>
#include <array>

namespace ferry {
namespace {

bool passes(std::int64_t value, Comparison comparison, std::int64_t number) {
  switch (comparison) {
    case Comparison::NotEqual:
      return value != number;
    case Comparison::Less:
      return value < number;
    case Comparison::LessOrEqual:
      return value <= number;
    case Comparison::Greater:
      return value > number;
    case Comparison::GreaterOrEqual:
      return value >= number;
    default:
      return value == number;
  }
}

// A count of an array's elements, and how low and high it can still get.
struct Count {
  std::int64_t now = 0;
  std::int64_t lowest = 0;
  std::int64_t highest = 0;
};

Count countFor(ConditionTest test, const ArrayStatus& array) {
  const std::int64_t ended = array.done + array.exited;
  const std::int64_t open = array.size() - ended;
  const std::int64_t started = array.running + array.suspended + array.systemSuspended;
  switch (test) {
    case ConditionTest::Done:
    case ConditionTest::CountDone:
      return {array.done, array.done, array.done + open};
    case ConditionTest::Exit:
    case ConditionTest::CountExited:
      return {array.exited, array.exited, array.exited + open};
    case ConditionTest::Started:
      return {ended + started, ended, ended + open};
    case ConditionTest::CountHeld:
      return {array.held, 0, open};
    case ConditionTest::CountPending:
      return {array.pending, 0, open};
    case ConditionTest::CountRunning:
      return {array.running, 0, open};
    case ConditionTest::CountStarted:
      return {started, 0, open};
    default:
      return {ended, ended, ended + open};
  }
}

ConditionState judgeArray(const ConditionStep& step, const ArrayStatus& array) {
  const Count count = countFor(step.test, array);
  const std::int64_t number = step.comparison == Comparison::None ? array.size() : step.number;
  const auto passesAt = [&](std::int64_t value) { return passes(value, step.comparison, number); };
  const std::array samples{count.lowest, count.highest,
                           std::clamp(number, count.lowest, count.highest)};
  if (std::ranges::all_of(samples, passesAt)) return ConditionState::Holds;
  if (std::ranges::none_of(samples, passesAt)) return ConditionState::Never;
  return passesAt(count.now) ? ConditionState::ForNow : ConditionState::NotYet;
}

bool passesOnceEnded(const ConditionStep& step, JobState state, const RunResult& result) {
  switch (step.test) {
    case ConditionTest::Done:
      return state == JobState::Done;
    case ConditionTest::Exit:
      return state == JobState::Exited &&
             (step.comparison == Comparison::None ||
              (result.hasExitCode && passes(result.exitCode, step.comparison, step.number)));
    case ConditionTest::PostDone:
      return result.hasExitCode && result.postExecCode == 0;
    case ConditionTest::PostError:
      return result.postExecCode != 0;
    default:
      return true;
  }
}

ConditionState opposite(ConditionState state) {
  return static_cast<ConditionState>(static_cast<int>(ConditionState::Holds) -
                                     static_cast<int>(state));
}

}  // namespace

ConditionState judge(const ConditionStep& step, const std::optional<JobView>& job) {
  if (!job) return ConditionState::Never;
  if (job->array) return judgeArray(step, *job->array);
  if (job->result)
    return passesOnceEnded(step, job->state, *job->result) ? ConditionState::Holds
                                                           : ConditionState::Never;
  const bool started = job->state != JobState::Pending && job->state != JobState::Held;
  return step.test == ConditionTest::Started && started ? ConditionState::ForNow
                                                        : ConditionState::NotYet;
}

ConditionState combine(const Condition& condition,
                       const std::function<ConditionState(std::size_t)>& ofStep) {
  std::vector<ConditionState> stack;
  const auto pop = [&] {
    if (stack.empty()) return ConditionState::Holds;
    const ConditionState last = stack.back();
    stack.pop_back();
    return last;
  };
  for (std::size_t place = 0; place < condition.size(); ++place) {
    const ConditionTest test = condition[place].test;
    if (test == ConditionTest::Not) {
      stack.push_back(opposite(pop()));
    } else if (test == ConditionTest::And || test == ConditionTest::Or) {
      const ConditionState right = pop();
      const ConditionState left = pop();
      stack.push_back(test == ConditionTest::And ? std::min(left, right) : std::max(left, right));
    } else {
      stack.push_back(ofStep(place));
    }
  }
  return pop();
}

}  // namespace ferry
