#include "gateway/config/readers/resource_keys.h"

#include <fmt/core.h>

#include "gateway/config/parse/text.h"
#include "gateway/config/readers/unhonoured_keys.h"
#include "gateway/syntax/resources/requirement.h"
#include "gateway/syntax/resources/resource_options.h"
#include "gateway/syntax/resources/resource_words.h"
#include "gateway/syntax/values.h"
#include "gateway/syntax/words.h"
#include "platform/host.h"

namespace ferry::conf {
namespace {

constexpr std::string_view kAllRefused = "jobs that it applies to are refused";
constexpr std::string_view kGpusRefused = "jobs that ask for a GPU are refused";
constexpr std::string_view kUsageRefused = "jobs with rusage are refused";

void show(std::vector<Setting>& settings, std::string_view name, std::string_view value) {
  std::erase_if(settings, [&](const Setting& setting) { return setting.name == name; });
  settings.push_back({std::string(name), std::string(value)});
}

// Keeps the first problem.
void note(std::string& reason, std::string problem) {
  if (reason.empty()) reason = std::move(problem);
}

// `[default] maximum`. A lone maximum is the default too.
std::pair<std::string, std::string> limitsIn(std::string_view text) {
  std::vector<std::string> limits;
  for (const std::string_view word : words(text)) {
    const bool continues = !limits.empty() && (word.front() > '9' || word.front() == '!');
    if (!continues) limits.emplace_back();
    limits.back() += word;
  }
  if (limits.empty() || limits.size() > 2) {
    throw BadValue(fmt::format("{} is not of the form [default] maximum", shown(text)));
  }
  return {limits.front(), limits.back()};
}

template <class Limit>
void setLimits(Limit usual, Limit most, Limit& defaultLimit, Limit& ceiling) {
  if (usual > most) throw BadValue("the default is above the maximum");
  defaultLimit = usual;
  ceiling = most;
}

void readLimits(Fields& fields, const ClusterResources& cluster, ResourceRules& rules) {
  const auto read = [&](std::string_view key, const auto& set) {
    fields.read(key, [&](const Entry& entry) {
      if (isPlaceholder(entry.value)) return;
      const auto [usual, most] = limitsIn(entry.value);
      set(usual, most);
      show(rules.settings, key, entry.value);
    });
  };
  read("RUNLIMIT", [&](const std::string& usual, const std::string& most) {
    setLimits(syntax::parseRunLimit(usual), syntax::parseRunLimit(most), rules.defaults.runTime,
              rules.ceilings.runTime);
  });
  read("CPULIMIT", [&](const std::string& usual, const std::string& most) {
    setLimits(syntax::parseCpuLimit(usual), syntax::parseCpuLimit(most), rules.defaults.cpuTime,
              rules.ceilings.cpuTime);
  });
  read("MEMLIMIT", [&](const std::string& usual, const std::string& most) {
    const syntax::MemoryLimit limit = syntax::parseMemoryLimit(usual, cluster.dialect);
    const syntax::MemoryLimit ceiling = syntax::parseMemoryLimit(most, cluster.dialect);
    setLimits(limit.bytes, ceiling.bytes, rules.defaults.memoryBytes, rules.ceilings.memoryBytes);
    rules.defaults.memoryRule =
        limit.stated.hard || ceiling.stated.hard ? MemoryRule::Hard : cluster.memoryRule;
    rules.ceilings.memoryRule = rules.defaults.memoryRule;
  });
}

std::string_view unquoted(const Entry& entry) { return unwrap(entry.value, '\'', '\''); }

void readUnit(const Entry& entry, ClusterResources& cluster) {
  const std::optional<double> unit = syntax::parseUnit(entry.value);
  if (!unit) {
    throw BadValue(
        fmt::format("{} is not one of KB, MB, GB, TB, PB, EB and ZB", shown(entry.value)));
  }
  cluster.dialect.limitUnit = *unit;
  cluster.dialect.sizeUnit = *unit;
  show(cluster.settings, entry.key, upperCase(entry.value.substr(0, 1)) + "B");
}

MemoryControl parseMemoryControl(std::string_view text) {
  constexpr std::uint32_t kWhole = 100;
  std::string_view rest = text;
  const auto next = [&] { return trim(syntax::takeUntil(rest, ':')); };
  const std::string_view memory = next();
  const std::string_view swap = next();
  const std::string_view interval = next();
  const std::string_view victims = trim(rest);
  if (interval.empty() || !(victims.empty() || sameWord(victims, "all"))) {
    throw BadValue(fmt::format("{} is not of the form memory:swap:seconds:[all]", shown(text)));
  }
  return {.memoryPercent = parseNumber(memory, 1, kWhole),
          .swapPercent = parseNumber(swap, 0, kWhole),
          .interval = Seconds(parseNumber(interval, 1)),
          .killsAll = !victims.empty()};
}

}  // namespace

ResourceRules readResourceRules(Fields& fields, const ClusterResources& cluster, Report& report) {
  ResourceRules rules;
  rules.unusable.forAll = fields.readOrWarn("RES_REQ", kAllRefused, [&](const Entry& entry) {
    if (isPlaceholder(entry.value)) return;
    show(rules.settings, entry.key, entry.value);
    rules.requirement = syntax::parseRequirement(unquoted(entry), cluster.dialect);
    if (rules.requirement.timed) {
      report.warn(
          entry.place,
          "RES_REQ: Ferry has no use for duration and decay; amounts are held for the whole run");
    }
  });
  // With `num` it gives every job GPUs. Without, it only describes those that a job asks for.
  bool counts = false;
  fields.read("GPU_REQ", [&](const Entry& entry) {
    counts = upperCase(entry.value).find("NUM") != std::string::npos;
  });
  note(counts ? rules.unusable.forAll : rules.unusable.forGpus,
       fields.readOrWarn("GPU_REQ", counts ? kAllRefused : kGpusRefused, [&](const Entry& entry) {
         show(rules.settings, entry.key, entry.value);
         rules.gpu = syntax::parseGpu(unquoted(entry), cluster.dialect);
         rules.gpu.asked = rules.gpu.count.has_value();
       }));
  readLimits(fields, cluster, rules);
  rules.unusable.forReceived = readUnhonouredKeys(fields);
  note(rules.unusable.forAll, rules.unusable.forReceived);
  return rules;
}

void readQueueResources(Fields& fields, QueueConfig& queue, const ClusterResources& cluster,
                        Report& report) {
  ResourceRules& rules = queue.resources;
  fields.read("RESRSV_LIMIT", [&](const Entry& entry) {
    show(rules.settings, entry.key, entry.value);
    rules.ranges = syntax::parseUsageRanges(entry.value, cluster.dialect);
  });
  fields.read("EXCLUSIVE", [&](const Entry& entry) {
    const bool computeUnits = sameWord(trim(entry.value.substr(0, entry.value.find('['))), "CU");
    queue.allowsExclusive = computeUnits || parseYesNo(entry.value);
    if (computeUnits)
      report.warn(entry.place, "EXCLUSIVE: Ferry has no compute units, so this allows only -x");
  });
}

void readClusterResources(Fields& fields, Config& config) {
  ClusterResources& cluster = config.resources;
  cluster.dialect.localType = hostType();
  fields.read("LSF_UNIT_FOR_LIMITS", [&](const Entry& entry) { readUnit(entry, cluster); });
  // The later key decides.
  for (const std::string_view key : {"LSB_MEMLIMIT_ENFORCE", "LSB_JOB_MEMLIMIT"}) {
    fields.read(key, [&](const Entry& entry) {
      cluster.memoryRule = parseYesNo(entry.value) ? MemoryRule::PerJob : MemoryRule::PerProcess;
    });
  }
  show(cluster.settings, "LSB_JOB_MEMLIMIT", cluster.memoryRule == MemoryRule::PerJob ? "Y" : "N");
  fields.read("LSB_MEMLIMIT_ENF_CONTROL", [&](const Entry& entry) {
    config.memoryControl = parseMemoryControl(entry.value);
    show(cluster.settings, entry.key, entry.value);
  });
  cluster.unusable.forGpus =
      fields.readOrWarn("LSB_GPU_REQ", kGpusRefused, [&](const Entry& entry) {
        cluster.gpu = syntax::parseGpu(entry.value, cluster.dialect);
        cluster.gpu.asked = false;
        show(cluster.settings, entry.key, entry.value);
      });
  readDefaultMethod(fields, cluster);
}

void readDefaultMethod(Fields& fields, ClusterResources& cluster) {
  for (const std::string_view key : {"RESOURCE_RESERVE_PER_SLOT", "RESOURCE_RESERVE_PER_TASK"}) {
    note(cluster.unusable.forUsage, fields.readOrWarn(key, kUsageRefused, [&](const Entry& entry) {
      cluster.defaultMethod = parseYesNo(entry.value) ? Per::Task : Per::Job;
    }));
  }
  show(cluster.settings, "RESOURCE_RESERVE_PER_TASK",
       cluster.defaultMethod == Per::Task ? "Y" : "N");
}

}  // namespace ferry::conf
