// ferry.conf: the Elastic and Profile sections.
#include <fmt/core.h>

#include <functional>
#include "gateway/config/files.h"
#include "gateway/config/parse/text.h"
#include "gateway/config/readers/policy_values.h"
#include "gateway/config/readers/readers.h"
#include "gateway/syntax/resources/resource_options.h"
#include "gateway/syntax/resources/resource_words.h"
#include "platform/host.h"
#include "schema/logic/abilities.h"

namespace ferry::conf {
namespace {

Seconds parseMinutes(std::string_view text) {
  const Seconds time = parseDuration(text, std::chrono::minutes(1));
  if (time == Seconds(0)) throw BadValue("it cannot be 0");
  return time;
}

std::string parseProfileName(std::string_view text) {
  if (!text.empty() && text.back() <= '9')
    throw BadValue(
        fmt::format("{} must end in a letter, since its workers' numbers follow", shown(text)));
  return parseFeature(text);
}

// `ferry elastic` writes these into the scheduler's configuration, which has no general quoting.
std::string parsePlainWord(std::string text) {
  const auto isPlain = [](char c) {
    return isLetterOrDigit(c) || std::string_view("/._-+").find(c) != std::string_view::npos;
  };
  if (!std::ranges::all_of(text, isPlain))
    throw BadValue(
        fmt::format("the scheduler's configuration cannot hold {}; use letters, digits and /._-+",
                    shown(text)));
  return text;
}

Profile readProfile(const Record& record, Report& report) {
  constexpr auto kMostWorkers = static_cast<std::uint32_t>(bounds::kHosts);
  Profile profile{.workers = {.state = HostState::Asleep,
                              .type = hostType(),
                              .bootTime = std::chrono::minutes(2)}};
  HostClass& workers = profile.workers;
  Fields fields(record, report);
  fields.require("NAME",
                 [&](const Entry& entry) { workers.profile = parseProfileName(entry.value); });
  fields.require("MAX", [&](const Entry& entry) {
    workers.hosts = parseNumber(entry.value, 0, kMostWorkers);
  });
  fields.read("MIN", [&](const Entry& entry) {
    profile.least = parseNumber(entry.value, 0, workers.hosts);
  });
  fields.read("CEILING", [&](const Entry& entry) {
    profile.ceiling = parseNumber(entry.value, std::max(workers.hosts, 1U), kMostWorkers);
  });
  fields.require("SLOTS", [&](const Entry& entry) {
    workers.slots = parseNumber(entry.value, 1, bounds::kTasks);
  });
  fields.require("MEMORY",
                 [&](const Entry& entry) { workers.memoryBytes = parseMemory(entry.value); });
  fields.read("GPUS", [&](const Entry& entry) {
    workers.gpus = parseNumber(entry.value, 0, syntax::kMaxGpus);
  });
  std::set<std::string> features{workers.profile};
  fields.read("FEATURES", [&](const Entry& entry) {
    for (const std::string_view word : parseWords(entry.value)) features.insert(parseFeature(word));
  });
  workers.features.assign(features.begin(), features.end());
  fields.set("BOOT_TIME", workers.bootTime, parseMinutes);
  fields.set("NODE_OPTIONS", profile.nodeOptions, std::identity());
  fields.refuseTheRest();
  return profile;
}

void readPool(const Record& record, Config& config, Report& report) {
  ElasticRules& elastic = config.elastic;
  const auto parseProgram = [&](const std::string& path) {
    return parsePlainWord(absolutePath(path, config.envDir));
  };
  Fields fields(record, report);
  fields.set("PARTITION", elastic.partition, parsePlainWord);
  fields.set("START_PROGRAM", elastic.startProgram, parseProgram);
  fields.set("STOP_PROGRAM", elastic.stopProgram, parseProgram);
  fields.set("IDLE_TIME", elastic.idleTime, parseMinutes);
  fields.set("BOOT_TIMEOUT", elastic.bootTimeout, parseMinutes);
  fields.set("STOP_TIME", elastic.stopTime, parseMinutes);
  fields.refuseTheRest();
}

}  // namespace

void readElastic(const Records& records, Config& config, Report& report) {
  std::set<std::string> names;
  for (const Record& record : records) {
    if (record.section == "Elastic") readPool(record, config, report);
    if (record.section != "Profile") continue;
    const std::string& name =
        config.elastic.profiles.emplace_back(readProfile(record, report)).workers.profile;
    if (!name.empty() && !names.insert(name).second)
      report.error(record.place, fmt::format("profile {} is already defined", shown(name)));
    if (!config.adapter.wakesWorkers) {
      report.error(record.place,
                   fmt::format("a Profile needs ADAPTER = {}, which wakes the workers",
                               adapterNames(&BackendTraits::wakesWorkers)));
    }
  }
}

}  // namespace ferry::conf
