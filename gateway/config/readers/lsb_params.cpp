// lsb.params: settings of the whole cluster.
#include <fmt/core.h>

#include "gateway/config/parse/text.h"
#include "gateway/config/readers/policy_keys.h"
#include "gateway/config/readers/readers.h"
#include "gateway/config/readers/resource_keys.h"
#include "gateway/config/readers/unhonoured_keys.h"

namespace ferry::conf {
namespace {

void readDefaultQueues(const Entry& entry, Config& config, Report& report) {
  for (const std::string_view word : parseWords(entry.value)) {
    if (checkQueue(word, entry, config, report)) config.defaultQueues.emplace_back(word);
  }
}

void readDefaultApplication(const Entry& entry, ClusterResources& cluster) {
  if (!cluster.applications.contains(entry.value))
    throw BadValue(fmt::format("lsb.applications has no application {}", shown(entry.value)));
  cluster.defaultApplication = entry.value;
  cluster.settings.push_back({entry.key, entry.value});
}

// Hours, as in LSF, unless a unit follows. LSF's 0 turns the updates off.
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

void readArrayKeys(Fields& fields, Config& config) {
  fields.set("MAX_JOB_ARRAY_SIZE", config.maxArraySize, [](std::string_view text) {
    return std::min(parseNumber(text, 1, bounds::kArrayIndex), bounds::kArrayElements);
  });
  fields.set("JOB_DEP_LAST_SUB", config.dependsOnLatest,
             [](std::string_view text) { return parseNumber(text, 0, 1) == 1; });
}

void readRetryLimit(Fields& fields, std::string_view key, std::uint32_t& limit) {
  constexpr std::uint32_t kMostCounted = 65'535;
  fields.read(key, [&](const Entry& entry) {
    limit = std::min(parseNumber(entry.value, 1), kMostCounted);
  });
}

Record joined(const Records& records) {
  Record all{.section = "Parameters"};
  for (const Record& record : records) {
    all.entries.insert(all.entries.end(), record.entries.begin(), record.entries.end());
  }
  return all;
}

}  // namespace

void readPolicyParams(const Records& records, Config& config, Report& report) {
  const Record all = joined(records);
  Fields fields(all, report);
  config.policy = readClusterPolicy(fields);
}

void readParams(const Records& records, Config& config, Report& report) {
  const Record all = joined(records);
  Fields fields(all, report);
  readClusterPolicy(fields);  // Again, so that its keys count as known.
  fields.read("DEFAULT_QUEUE",
              [&](const Entry& entry) { readDefaultQueues(entry, config, report); });
  fields.set("DEFAULT_PROJECT", config.defaultProject, parseName);
  fields.setSeconds("CLEAN_PERIOD", config.cleanPeriod, 0);
  fields.setSeconds("JOB_TERMINATE_INTERVAL", config.terminateInterval, 0);
  fields.setSeconds("MBD_SLEEP_TIME", config.turnLength, 1);
  fields.setSeconds("SUB_TRY_INTERVAL", config.submitRetryInterval, 1);
  fields.set("EGROUP_UPDATE_INTERVAL", config.groupUpdateInterval, parseUpdateInterval);
  fields.read("DEFAULT_APPLICATION",
              [&](const Entry& entry) { readDefaultApplication(entry, config.resources); });
  config.resources.unusable.forAll = readUnhonouredParams(fields);
  readArrayKeys(fields, config);
  readRetryLimit(fields, "MAX_PREEXEC_RETRY", config.preExecRetries);
  readRetryLimit(fields, "MAX_JOB_REQUEUE", config.maxRequeues);
  readDefaultMethod(fields, config.resources);
  const LimitConfig everyone{.name = config.cluster};
  readCap(fields, "MAX_PEND_JOBS", Resource::PendingJobs, everyone, config);
  readCap(fields, "MAX_PEND_SLOTS", Resource::PendingSlots, everyone, config);
  fields.warnOfTheRest();
  if (config.defaultQueues.empty()) config.defaultQueues.push_back(config.queues.front().name);
}

}  // namespace ferry::conf
