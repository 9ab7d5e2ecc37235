// lsb.params: settings of the whole cluster.
#include <fmt/core.h>

#include "gateway/config/parse/text.h"
#include "gateway/config/readers/policy_values.h"
#include "gateway/config/readers/readers.h"
#include "gateway/config/readers/resource_keys.h"
#include "gateway/config/readers/unhonoured_keys.h"
#include "schema/logic/job_groups.h"

namespace ferry::conf {
namespace {

// LSF shows this number where there is no bound.
constexpr const char* kNoBound = "2147483647";
constexpr std::string_view kSeeFairShare = "See [fair share](../admin/policies.md#fair-share)";

void readDefaultQueues(const ClusterLine& line) {
  for (const std::string_view word : parseWords(line.value)) {
    if (checkQueue(word, line.entry, line.config, line.report))
      line.config.defaultQueues.emplace_back(word);
  }
}

// The key was once ignored, so a bad value must not keep a gateway from starting.
void readDefaultJobGroup(const ClusterLine& line) {
  if (line.value == "/") return;
  line.tolerate("it is ignored", [&] {
    if (!isSoundJobGroup(line.value))
      throw BadValue(fmt::format("{} is not a job group such as /site/%u", shown(line.value)));
    line.config.defaultJobGroup = line.value;
  });
}

void readDefaultApplication(const ClusterLine& line) {
  ClusterResources& cluster = line.config.resources;
  if (!cluster.applications.contains(line.value))
    throw BadValue(fmt::format("lsb.applications has no application {}", shown(line.value)));
  cluster.defaultApplication = line.value;
  listSetting(cluster.settings, line.entry.key, line.value);
}

// The number is in hours, as in LSF, unless a unit follows. As in LSF, 0 turns the updates off.
Seconds parseUpdateInterval(std::string_view text) {
  constexpr std::uint32_t kMaxCount = 100'000;
  const std::size_t digits = std::min(text.size(), text.find_first_not_of("0123456789"));
  const std::string unit = upperCase(trim(text.substr(digits)));
  if (digits == 0 || !(unit.empty() || unit == "H" || unit == "M" || unit == "S")) {
    throw BadValue(
        fmt::format("{} is not a whole number of hours, or a time such as 5m or 30s", shown(text)));
  }
  const std::uint32_t count = parseNumber(text.substr(0, digits), 0, kMaxCount);
  if (count == 0) return std::chrono::hours(kMaxCount);
  if (unit == "S") return Seconds(count);
  if (unit == "M") return std::chrono::minutes(count);
  return std::chrono::hours(count);
}

std::uint32_t parseRetryLimit(std::string_view text) {
  constexpr std::uint32_t kMostCounted = 65'535;
  return std::min(parseNumber(text, 1), kMostCounted);
}

// Finds the cap on the whole cluster. Rows of lsb.users have the same keywords, but name their
// users.
std::string clusterCap(const Config& config, std::string_view keyword) {
  const auto found = std::ranges::find_if(config.limits, [&](const LimitConfig& limit) {
    return limit.keyword == keyword && limit.users.names.all && !limit.users.each;
  });
  return found == config.limits.end() ? kNoBound : std::to_string(found->max);
}

void readPlanner(const ClusterLine& line) {
  if (upperCase(line.value).find("MAX_TIME") != std::string::npos)
    line.warn(
        "ALLOCATION_PLANNER: a pass has a small fixed budget in place of MAX_TIME; that part is "
        "ignored");
  parsePlanner(line.value, line.config.policy);
}

std::string asYesNo(bool value) { return value ? "Y" : "N"; }

// Makes the row of a key whose value is a number of seconds from `Min` up.
template <Seconds Config::* Member, std::uint32_t Min>
constexpr Key<Config> secondsKey(std::string_view name, std::string_view byDefault,
                                 std::string_view meaning, std::string_view manual = "") {
  const auto inForce = [](const Config& config) {
    return std::to_string((config.*Member).count());
  };
  return {
      {name, byDefault, meaning, {.inForce = inForce, .manual = manual}},
      [](const ClusterLine& line) { line.config.*Member = Seconds(parseNumber(line.value, Min)); }};
}

// Makes the row of a factor of fair share.
template <double ShareFactors::* Member>
constexpr Key<Config> factorKey(std::string_view name, std::string_view byDefault,
                                std::string_view meaning) {
  const auto inForce = [](const Config& config) {
    return fmt::format("{}", config.policy.factors.*Member);
  };
  return {{name, byDefault, meaning, {.inForce = inForce, .manual = kSeeFairShare}},
          [](const ClusterLine& line) {
            line.config.policy.factors.*Member = parseFactor(line.value);
          }};
}

constexpr auto kParameterKeys = std::to_array<Key<Config>>({
    {{"DEFAULT_QUEUE",
      "the first queue",
      "Queues for a job that names none; the first that takes it is used",
      {.guard = Guard::Once,
       .inForce = [](const Config& config) { return syntax::join(config.defaultQueues, " "); }}},
     readDefaultQueues},
    {{"DEFAULT_APPLICATION",
      "none",
      "The application of a job with no `-app`",
      {.guard = Guard::Once}},
     readDefaultApplication},
    {{"DEFAULT_JOBGROUP",
      "none",
      "The job group of a job that names none; %u is its user and %p its project",
      {.guard = Guard::Once,
       .inForce =
           [](const Config& config) {
             return config.defaultJobGroup.empty() ? "/" : config.defaultJobGroup;
           }}},
     readDefaultJobGroup},
    {{"DEFAULT_PROJECT",
      "`default`",
      "The project of a job that names none",
      {.inForce = [](const Config& config) { return config.defaultProject; }}},
     [](const ClusterLine& line) { line.config.defaultProject = parseName(line.value); }},
    {{"DEFAULT_JOB_OUTDIR", "none",
      "The default for [`bsub -outdir`](running.md#the-output-folder)"},
     [](const ClusterLine& line) {
       if (!turnsNothingOn(line.value)) line.config.defaultOutputDir = line.value;
     }},
    secondsKey<&Config::cleanPeriod, 0>(
        "CLEAN_PERIOD", "3600", "Seconds for which bjobs shows a job that has ended",
        "For that long `bpeek` shows its output, and `brequeue` can run it again"),
    secondsKey<&Config::terminateInterval, 0>("JOB_TERMINATE_INTERVAL", "10",
                                              "Seconds between the signals that end a job"),
    secondsKey<&Config::turnLength, 1>("MBD_SLEEP_TIME", "60",
                                       "Seconds in each unit of a queue's MAX_RSCHED_TIME",
                                       "It has no other effect"),
    secondsKey<&Config::submitRetryInterval, 1>(
        "SUB_TRY_INTERVAL", "60", "Seconds between bsub's tries while too many jobs are pending"),
    {{"EGROUP_UPDATE_INTERVAL",
      "`60s`",
      "Time between lookups of groups' members and of known accounts",
      {.inForce =
           [](const Config& config) {
             return fmt::format("{}s", config.groupUpdateInterval.count());
           },
       .manual = "It is in hours, or a time such as `5m` or `30s`. 0 turns the lookups off"}},
     [](const ClusterLine& line) {
       line.config.groupUpdateInterval = parseUpdateInterval(line.value);
     }},
    {{"MAX_JOB_ARRAY_SIZE",
      "1,000,000",
      "The most elements in an array",
      {.guard = Guard::Once,
       .inForce = [](const Config& config) { return std::to_string(config.maxArraySize); },
       .manual = "A higher value counts as 1,000,000. It also bounds the highest index of an array "
                 "from `sbatch`"}},
     [](const ClusterLine& line) {
       line.config.maxArraySize =
           std::min(parseNumber(line.value, 1, bounds::kArrayIndex), bounds::kArrayElements);
     }},
    {{"JOB_DEP_LAST_SUB",
      "0",
      "Whether a name in a dependency means only the latest job of that name",
      {.inForce =
           [](const Config& config) { return std::to_string(config.dependsOnLatest ? 1 : 0); },
       .manual = "1 is yes; see [Dependencies](../user/dependencies.md)"}},
     [](const ClusterLine& line) {
       line.config.dependsOnLatest = parseNumber(line.value, 0, 1) == 1;
     }},
    {{"MAX_PREEXEC_RETRY",
      "5",
      "How many times a job is retried after its pre-execution command fails",
      {.inForce = [](const Config& config) { return std::to_string(config.preExecRetries); },
       .manual = "It is then [held](running.md#trying-again). The value of the job's origin "
                 "applies, up to 65,535"}},
     [](const ClusterLine& line) { line.config.preExecRetries = parseRetryLimit(line.value); }},
    {{"MAX_JOB_REQUEUE",
      "no bound",
      "How many times a job is requeued for its exit code",
      {.inForce =
           [](const Config& config) {
             return config.maxRequeues == 0 ? kNoBound : std::to_string(config.maxRequeues);
           },
       .manual = "It is then held. The value of the job's origin applies, up to 65,535"}},
     [](const ClusterLine& line) { line.config.maxRequeues = parseRetryLimit(line.value); }},
    {{"MAX_PEND_JOBS",
      "no cap",
      "The most pending jobs in the cluster",
      {.guard = Guard::Rule,
       .inForce = [](const Config& config) { return clusterCap(config, "MAX_PEND_JOBS"); }}},
     [](const ClusterLine& line) {
       addCap(line.entry, Resource::PendingJobs, {.name = line.config.cluster}, line.config);
     }},
    {{"MAX_PEND_SLOTS",
      "no cap",
      "The most pending slots in the cluster",
      {.guard = Guard::Rule,
       .inForce = [](const Config& config) { return clusterCap(config, "MAX_PEND_SLOTS"); }}},
     [](const ClusterLine& line) {
       addCap(line.entry, Resource::PendingSlots, {.name = line.config.cluster}, line.config);
     }},
    {{"RESOURCE_RESERVE_PER_SLOT", "", ""}, readDefaultMethod},
    {{"RESOURCE_RESERVE_PER_TASK",
      "`N`",
      "Whether an amount in rusage is for each task, not for the job",
      {.inForce =
           [](const Config& config) {
             return asYesNo(config.resources.defaultMethod == Per::Task);
           },
       .manual = "It applies to an amount that has no method from anywhere. "
                 "`RESOURCE_RESERVE_PER_SLOT` is its older name"}},
     readDefaultMethod},
});

// These are read before lsb.queues, whose keys build on them.
constexpr auto kPolicyParameterKeys = std::to_array<Key<Config>>({
    {{"MAX_USER_PRIORITY",
      "0",
      "The highest priority of bsub -sp; with 0 that option is unused",
      {.inForce =
           [](const Config& config) { return std::to_string(config.policy.maxUserPriority); },
       .manual = "See [job priority](../admin/policies.md#job-priority)"}},
     [](const ClusterLine& line) { line.config.policy.maxUserPriority = parseNumber(line.value); }},
    factorKey<&ShareFactors::cpuTime>("CPU_TIME_FACTOR", "0.7",
                                      "The weight of an hour of CPU time in fair share"),
    factorKey<&ShareFactors::runTime>("RUN_TIME_FACTOR", "0.7",
                                      "The weight of a slot's hour of run time in fair share"),
    factorKey<&ShareFactors::slots>("RUN_JOB_FACTOR", "3",
                                    "The weight of a slot in this cluster in fair share"),
    {{"FWD_JOB_FACTOR",
      "as `RUN_JOB_FACTOR`",
      "The weight of a slot in another cluster in fair share",
      {.inForce =
           [](const Config& config) {
             return fmt::format(
                 "{}", config.policy.factors.forwardedSlots.value_or(config.policy.factors.slots));
           },
       .manual = kSeeFairShare}},
     [](const ClusterLine& line) {
       line.config.policy.factors.forwardedSlots = parseFactor(line.value);
     }},
    factorKey<&ShareFactors::historyHours>("HIST_HOURS", "5",
                                           "Hours in which past use decays to a tenth"),
    {{"JOB_SCHEDULING_INTERVAL",
      "5",
      "Seconds in the cycle of JOBS_PER_SCHED_CYCLE",
      {.inForce = [](const Config& config) { return std::to_string(config.policy.cycle.count()); },
       .manual = "It has no other effect"}},
     [](const ClusterLine& line) {
       // LSF also takes 0 and milliseconds, and files with those must load.
       line.tolerate("it is ignored",
                     [&] { line.config.policy.cycle = Seconds(parseNumber(line.value, 1)); });
     }},
    {{"ALLOCATION_PLANNER",
      "`N`",
      "Whether jobs under PLAN get a planned start",
      {.inForce = [](const Config& config) { return asYesNo(config.policy.planner); }}},
     readPlanner},
    {{"PLAN", "`N`", "[Planned starts](../admin/policies.md#plans) for all jobs"},
     [](const ClusterLine& line) { line.config.policy.plan = parsePlan(line.value); }},
});

Record joined(const Records& records) {
  Record all{.section = "Parameters"};
  for (const Record& record : records) {
    all.entries.insert(all.entries.end(), record.entries.begin(), record.entries.end());
  }
  return all;
}

}  // namespace

std::vector<KeyInfo> parameterKeys() {
  return infoOf(kPolicyParameterKeys, infoOf(kParameterKeys));
}

void readPolicyParams(const Records& records, Config& config, Report& report) {
  const Record all = joined(records);
  Fields fields(all, report);
  readTable(kPolicyParameterKeys, fields, config, config, report);
}

void readParams(const Records& records, Config& config, Report& report) {
  const Record all = joined(records);
  Fields fields(all, report);
  for (const Key<Config>& readEarlier : kPolicyParameterKeys)
    fields.read(readEarlier.info.name, [](const Entry&) {});
  readTable(kParameterKeys, fields, config, config, report);
  config.resources.unusable.forAll = readUnhonouredParams(fields);
  fields.warnOfTheRest();
  if (config.defaultQueues.empty()) config.defaultQueues.push_back(config.queues.front().name);
  listSetting(config.resources.settings, "RESOURCE_RESERVE_PER_TASK",
              asYesNo(config.resources.defaultMethod == Per::Task));
  for (const KeyInfo& key : parameterKeys()) {
    if (key.traits.inForce != nullptr)
      config.parameters.push_back({std::string(key.name), key.traits.inForce(config)});
  }
}

}  // namespace ferry::conf
