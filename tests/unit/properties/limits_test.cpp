// The limit counters against a model that keeps no counters, and adds up the jobs each time.
#include "gateway/policy/limits/limits.h"

#include "tests/unit/properties/property.h"

namespace ferry::test {
namespace {

// Users, queues, projects and clusters all go by these. The group `ab` holds the first two users.
constexpr std::array<std::string_view, 3> kNames{"a", "b", "c"};

struct Counted {
  Stage stage;
  JobClass jobClass;
  std::string cluster;

  [[nodiscard]] Use use() const { return {stage, &jobClass, cluster}; }
};

struct Kind {
  Resource resource;
  Stage stage;
  bool inTasks;
};

constexpr std::array kKinds{Kind{Resource::Slots, Stage::Running, true},
                            Kind{Resource::Jobs, Stage::Running, false},
                            Kind{Resource::ForwardedTasks, Stage::Forwarded, true},
                            Kind{Resource::ForwardedJobs, Stage::Forwarded, false},
                            Kind{Resource::PendingSlots, Stage::Pending, true},
                            Kind{Resource::PendingJobs, Stage::Pending, false}};

std::string someName(Choices& choices) { return std::string(choices.among(kNames)); }

LimitScope someScope(Choices& choices, bool ofUsers) {
  const auto word = [&] { return ofUsers && choices.oneIn(3) ? "ab" : someName(choices); };
  LimitScope scope{.each = choices.oneIn(3)};
  if (choices.oneIn(4)) scope.names = {.included = {word(), word()}};
  if (choices.oneIn(5)) scope.names.excluded = {word()};
  if (ofUsers && choices.oneIn(5)) scope.exceptUsers = {someName(choices)};
  return scope;
}

Rules someRules(Choices& choices) {
  Config config;
  config.userGroups["ab"] = {.name = "ab", .members = {.included = {"a", "b"}}};
  for (std::size_t count = 1 + choices.below(4); count > 0; --count) {
    const Kind kind = choices.among(kKinds);
    config.limits.push_back(
        {.name = std::to_string(count),
         .resource = kind.resource,
         .max = choices.below(8),
         .users = someScope(choices, true),
         .queues = someScope(choices, false),
         .projects = someScope(choices, false),
         .clusters = kind.stage == Stage::Forwarded ? someScope(choices, false) : LimitScope{}});
  }
  Rules rules{.config = std::make_shared<const Config>(std::move(config))};
  for (const std::string_view name : kNames)
    rules.directory.remember(Account{.name = std::string(name)});
  return rules;
}

Counted someJob(Choices& choices) {
  const Stage stage = choices.among(kKinds).stage;
  return {stage,
          {.user = someName(choices),
           .queue = someName(choices),
           .project = someName(choices),
           .tasks = static_cast<std::uint32_t>(1 + choices.below(3))},
          stage == Stage::Forwarded ? someName(choices) : ""};
}

bool covers(const LimitScope& scope, const std::string& name) {
  const auto has = [&](const std::vector<std::string>& words) {
    return std::ranges::any_of(words, [&](const std::string& word) {
      return word == name || (word == "ab" && name != "c");
    });
  };
  return (scope.names.all || has(scope.names.included)) && !has(scope.names.excluded) &&
         !scope.exceptUsers.contains(name);
}

std::uint64_t weight(const LimitConfig& limit, const Counted& job) {
  const Kind kind = *std::ranges::find(kKinds, limit.resource, &Kind::resource);
  if (kind.stage != job.stage || !covers(limit.users, job.jobClass.user) ||
      !covers(limit.queues, job.jobClass.queue) || !covers(limit.projects, job.jobClass.project) ||
      !covers(limit.clusters, job.cluster)) {
    return 0;
  }
  return kind.inTasks ? job.jobClass.tasks : 1;
}

bool shareACounter(const LimitConfig& limit, const Counted& a, const Counted& b) {
  return (!limit.users.each || a.jobClass.user == b.jobClass.user) &&
         (!limit.queues.each || a.jobClass.queue == b.jobClass.queue) &&
         (!limit.projects.each || a.jobClass.project == b.jobClass.project) &&
         (!limit.clusters.each || a.cluster == b.cluster);
}

std::string firstBlock(const Config& config, const std::vector<Counted>& jobs,
                       const Counted& next) {
  for (const LimitConfig& limit : config.limits) {
    const std::uint64_t wanted = weight(limit, next);
    std::uint64_t used = 0;
    for (const Counted& job : jobs)
      used += shareACounter(limit, job, next) ? weight(limit, job) : 0;
    if (wanted > 0 && used + wanted > limit.max)
      return spelledOut(std::tuple(limit.name, used, wanted));
  }
  return "";
}

void requireSameTotals(const Config& config, const LimitTable& table,
                       const std::vector<Counted>& jobs) {
  std::map<std::string, std::uint64_t> shown;
  std::map<std::string, std::uint64_t> expected;
  for (const LimitRow& row : table.rows()) shown[row.name] += row.used;
  for (const LimitConfig& limit : config.limits) {
    std::uint64_t& total = expected[limit.name];
    for (const Counted& job : jobs) total += weight(limit, job);
  }
  requireSame(spelledOut(shown), spelledOut(expected));
}

TEST(LimitCounters, AgreeWithCountingByHandAndReturnToZero) {
  forAll([](Choices& choices) {
    const Rules rules = someRules(choices);
    LimitTable table(rules);
    std::vector<Counted> jobs;
    const auto removeOne = [&] {
      std::swap(jobs.at(choices.below(jobs.size())), jobs.back());
      table.count(jobs.back().use(), Sign::Remove);
      jobs.pop_back();
    };
    for (std::size_t steps = choices.below(60); steps > 0; --steps) {
      const Counted job = someJob(choices);
      const std::optional<LimitBlock> block = table.check(job.use());
      requireSame(
          block ? spelledOut(std::tuple(block->limit->name, block->used, block->wanted)) : "",
          firstBlock(*rules.config, jobs, job));
      require(block || !table.isExhausted(job.stage, job.jobClass.queue, job.cluster),
              "a job is shut out that no limit blocks");
      // A limit that is lowered leaves more jobs counted than it allows.
      if (!block || choices.oneIn(4)) table.count(jobs.emplace_back(job).use(), Sign::Add);
      if (!jobs.empty() && choices.oneIn(4)) removeOne();
      requireSameTotals(*rules.config, table, jobs);
    }
    while (!jobs.empty()) removeOne();
    requireSameTotals(*rules.config, table, jobs);
    require(table.rows().size() == rules.config->limits.size(), "an empty counter is kept");
  });
}

}  // namespace
}  // namespace ferry::test
