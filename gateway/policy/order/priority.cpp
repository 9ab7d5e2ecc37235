#include "gateway/policy/order/priority.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "gateway/policy/hosts/fit.h"

namespace ferry {
namespace {

constexpr double kLargestValue = 1e15;

std::int64_t thousandthsOf(double value) {
  return std::llround(std::clamp(value, -kLargestValue, kLargestValue) * kThousand);
}

std::uint32_t valueIn(const std::map<std::string, std::uint32_t, std::less<>>& priorities,
                      std::string_view name) {
  const auto found = priorities.find(name);
  return found == priorities.end() ? 0 : found->second;
}

std::uint32_t jobPriorityOf(const Config& config, const JobClass& jobClass) {
  const std::uint32_t most = config.policy.maxUserPriority;
  return jobClass.priority == 0 ? most / 2 : std::min(jobClass.priority, most);
}

// The priority of the job's -G group, or else the highest among its user's groups.
std::uint32_t groupPriorityOf(const Rules& rules, const JobClass& jobClass) {
  const Config& config = *rules.config;
  if (!jobClass.userGroup.empty()) return groupPriority(config, jobClass.userGroup);
  std::uint32_t highest = 0;
  for (const std::string& name : rules.membership().namesOver(jobClass.user)) {
    for (const std::string& word : {name, name + '/'}) {
      const std::uint32_t priority = std::max(valueIn(config.policy.groupPriorities, word),
                                              valueIn(config.policy.userPriorities, word));
      if (priority > highest && rules.directory.isGroup(config, word) &&
          rules.matches(word, jobClass.user).yes())
        highest = priority;
    }
  }
  return highest;
}

// Weighs the factors of an APS_PRIORITY formula for one job, and records each term.
class ApsTerms {
 public:
  ApsTerms(const ApsFormula& formula, Millis waited) : formula_(formula), waited_(waited) {}

  double weigh(Factor factor, double value) {
    const FactorRule& rule = formula_[factor];
    const double limit = rule.limit.value_or(kLargestValue);
    // A job from before the clock was set back must not rank below those that came after it.
    const bool counts = waited_ >= rule.grace || waited_ < Millis(0);
    return terms_.at(static_cast<std::size_t>(factor)) =
               counts ? std::clamp(rule.weight * value, -limit, limit) : 0;
  }

  // In thousandths.
  std::int64_t weighResources(const JobClass& jobClass) {
    using enum Factor;
    const auto mebibytes = [&](std::string_view resource) {
      return static_cast<double>(usageOn(jobClass, resource, jobClass.tasks)) / bounds::kMiB;
    };
    return thousandthsOf(weigh(Resources, weigh(Processors, jobClass.tasks) +
                                              weigh(Memory, mebibytes("mem")) +
                                              weigh(Swap, mebibytes("swp"))));
  }

  void addTo(std::vector<Score>& scores) const {
    for (std::size_t factor = 0; factor < terms_.size(); ++factor) {
      if (formula_.rules.at(factor).weight != 0)
        scores.push_back({std::string(kFactorNames.at(factor)), thousandthsOf(terms_.at(factor))});
    }
  }

 private:
  const ApsFormula& formula_;
  Millis waited_;
  std::array<double, kFactorNames.size()> terms_{};
};

// Works out one job's value under its queue's APS_PRIORITY formula.
class ApsValue {
 public:
  ApsValue(const Rules& rules, const ShareTable& shares, const RankInput& job,
           const QueueConfig& queue)
      : terms_(*rules.config->leaderOf(queue).policy.aps, job.now - job.since) {
    using enum Factor;
    const Config& config = *rules.config;
    const ApsFormula& formula = *config.leaderOf(queue).policy.aps;
    const JobClass& jobClass = job.jobClass;
    const std::vector<double> pathPriorities = shares.pathPriorities(jobClass, job.now);
    const double work =
        terms_.weigh(JobPriority, jobPriorityOf(config, jobClass)) +
        terms_.weigh(QueuePriority, queue.priority) +
        terms_.weigh(Application,
                     valueIn(config.policy.applicationPriorities, jobClass.application)) +
        terms_.weigh(User, formula[User].weight == 0 ? 0 : userPriority(rules, jobClass.user)) +
        terms_.weigh(UserGroup,
                     formula[UserGroup].weight == 0 ? 0 : groupPriorityOf(rules, jobClass));
    // The resources are rounded on their own, so that they order a priority class exactly.
    total_ =
        terms_.weighResources(jobClass) +
        thousandthsOf(terms_.weigh(FairShare, pathPriorities.empty() ? 0 : pathPriorities.back()) +
                      terms_.weigh(Work, work));
  }

  [[nodiscard]] std::int64_t total(const ApsOverride& byAdmin) const {
    return byAdmin.thousandths + (byAdmin.kind == ApsKind::System ? 0 : total_);
  }
  void addTermsTo(std::vector<Score>& scores) const { terms_.addTo(scores); }

 private:
  ApsTerms terms_;
  std::int64_t total_ = 0;
};

}  // namespace

bool hasGrace(const ApsFormula& formula) {
  return std::ranges::any_of(formula.rules,
                             [](const FactorRule& rule) { return rule.grace != Seconds(0); });
}

Rank rankOf(const Rules& rules, const ShareTable& shares, const RankInput& job) {
  const JobClass& jobClass = job.jobClass;
  const QueueConfig* queue = rules.config->findQueue(jobClass.queue);
  if (queue != nullptr && rules.config->leaderOf(*queue).policy.aps)
    return {jobClass.aps->kind == ApsKind::System,
            ApsValue(rules, shares, job, *queue).total(jobClass.aps)};
  return {.shares = shares.pathPriorities(jobClass, job.now),
          .jobPriority = jobPriorityOf(*rules.config, jobClass)};
}

std::vector<Score> scoresOf(const Rules& rules, const ShareTable& shares, const RankInput& job) {
  std::vector<Score> scores;
  const QueueConfig* queue = rules.config->findQueue(job.jobClass.queue);
  if (queue == nullptr) return scores;
  const QueuePolicy& policy = rules.config->leaderOf(*queue).policy;
  if (policy.aps) {
    const ApsOverride& byAdmin = job.jobClass.aps;
    const ApsValue sum(rules, shares, job, *queue);
    scores.push_back({byAdmin.kind == ApsKind::System ? "SYSTEM" : "APS", sum.total(byAdmin)});
    sum.addTermsTo(scores);
    if (byAdmin.kind == ApsKind::Admin) scores.push_back({"ADMIN", byAdmin.thousandths});
  }
  if (!policy.shares.empty()) {
    const std::vector<double> pathPriorities = shares.pathPriorities(job.jobClass, job.now);
    scores.push_back(
        {"FAIRSHARE", pathPriorities.empty() ? 0 : thousandthsOf(pathPriorities.back())});
  }
  return scores;
}

Standing standingOf(const Config& config, const JobClass& jobClass) {
  Standing standing;
  std::string& name = standing.priorityClass;
  const QueueConfig* queue = config.findQueue(jobClass.queue);
  if (queue == nullptr) return standing;
  const QueuePolicy& policy = config.leaderOf(*queue).policy;
  if (config.policy.maxUserPriority > 0)
    name = std::to_string(jobPriorityOf(config, jobClass)) + ' ';
  if (policy.aps || !policy.shares.empty())
    name.append(jobClass.user).append("\n").append(jobClass.userGroup);
  if (!policy.aps) return standing;
  if (jobClass.aps != ApsOverride() || !jobClass.application.empty())
    name += fmt::format("\n{} {} {}", static_cast<int>(jobClass.aps->kind),
                        jobClass.aps->thousandths, jobClass.application);
  if (jobClass.aps->kind == ApsKind::System) return standing;
  const ApsFormula& formula = *policy.aps;
  if (!hasGrace(formula)) {
    standing.score = ApsTerms(formula, {}).weighResources(jobClass);
    return standing;
  }
  // With a grace period, an older job may outrank one with a higher score.
  const auto ifWeighed = [&](Factor factor, std::uint64_t value) {
    return formula[factor].weight == 0 ? 0 : value;
  };
  name += fmt::format("\n{} {} {}", ifWeighed(Factor::Processors, jobClass.tasks),
                      ifWeighed(Factor::Memory, usageOn(jobClass, "mem", jobClass.tasks)),
                      ifWeighed(Factor::Swap, usageOn(jobClass, "swp", jobClass.tasks)));
  return standing;
}

std::uint32_t userPriority(const Rules& rules, const std::string& user) {
  const auto& rows = rules.config->policy.userPriorities;
  if (rows.contains(user)) return rows.at(user);
  std::optional<std::string> first;
  for (const std::string& name : rules.membership().namesOver(user)) {
    for (const std::string& word : {name, name + '/'}) {
      const std::string row = word + '@';
      if (rows.contains(row) && (!first || row < *first) && rules.matches(word, user).yes())
        first = row;
    }
  }
  return valueIn(rows, first.value_or("default"));
}

std::uint32_t groupPriority(const Config& config, std::string_view group) {
  const ClusterPolicy& policy = config.policy;
  return std::max({valueIn(policy.groupPriorities, group), valueIn(policy.userPriorities, group),
                   valueIn(policy.userPriorities, std::string(group) + '/')});
}

}  // namespace ferry
