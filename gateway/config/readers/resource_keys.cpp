#include "gateway/config/readers/resource_keys.h"

#include <fmt/core.h>

#include <functional>

#include "gateway/config/parse/text.h"
#include "gateway/config/readers/container_key.h"
#include "gateway/config/readers/unhonoured_keys.h"
#include "gateway/syntax/resources/requirement.h"
#include "gateway/syntax/resources/resource_options.h"
#include "gateway/syntax/values.h"
#include "gateway/syntax/words.h"
#include "schema/logic/process_limits.h"

namespace ferry::conf {
namespace {

using RulesLine = KeyLine<ResourceRules>;

constexpr std::string_view kAllRefused = "jobs that it applies to are refused";

void keepFirstProblem(std::string& reason, std::string problem) {
  if (reason.empty()) reason = std::move(problem);
}

// Splits `[default] maximum` into its two limits. A lone maximum is also the default.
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

// Sets one limit's default and ceiling. Returns false if the line leaves them unset.
template <class Limit, class Parse>
bool readLimit(const RulesLine& line, Limit RunLimits::* limit, Parse parse) {
  if (isPlaceholder(line.value)) return false;
  const auto [usualText, mostText] = limitsIn(line.value);
  const Limit usual = parse(usualText);
  const Limit most = parse(mostText);
  if (usual > most) throw BadValue("the default is above the maximum");
  line.section.defaults.*limit = usual;
  line.section.ceilings.*limit = most;
  listSetting(line.section.settings, line.entry.key, line.value);
  return true;
}

void readMemoryLimit(const RulesLine& line) {
  const ClusterResources& cluster = line.config.resources;
  MemoryRule rule = cluster.memoryRule;
  const auto parse = [&](const std::string& text) {
    const syntax::MemoryLimit limit = syntax::parseMemoryLimit(text, cluster.dialect);
    if (limit.stated.hard) rule = MemoryRule::Hard;
    return limit.bytes;
  };
  if (!readLimit(line, &RunLimits::memoryBytes, parse)) return;
  line.section.defaults.memoryRule = rule;
  line.section.ceilings.memoryRule = rule;
}

void readRequirement(const RulesLine& line) {
  if (isPlaceholder(line.value)) return;
  ResourceRules& rules = line.section;
  listSetting(rules.settings, line.entry.key, line.value);
  rules.unusable.forAll = line.tolerate(kAllRefused, [&] {
    rules.requirement =
        syntax::parseRequirement(unwrap(line.value, '\'', '\''), line.config.resources.dialect);
  });
  if (rules.requirement.timed)
    line.warn(
        "RES_REQ: Ferry has no use for duration and decay; amounts are held for the whole run");
  if (!rules.requirement.hints.empty())
    line.warn("RES_REQ: Ferry has no use for " + syntax::join(rules.requirement.hints, " "));
}

void readGpuRequirement(const RulesLine& line) {
  ResourceRules& rules = line.section;
  listSetting(rules.settings, line.entry.key, line.value);
  // With `num` it gives every job GPUs. Without, it only describes those that a job asks for.
  const bool counts = upperCase(line.value).find("NUM") != std::string::npos;
  keepFirstProblem(counts ? rules.unusable.forAll : rules.unusable.forGpus,
                   line.tolerate(counts ? kAllRefused : kGpusRefused, [&] {
                     rules.gpu = syntax::parseGpu(unwrap(line.value, '\'', '\''),
                                                  line.config.resources.dialect);
                     rules.gpu.asked = rules.gpu.count.has_value();
                   }));
}

void readContainer(const RulesLine& line) {
  if (isPlaceholder(line.value) || sameWord(line.value, "none") || sameWord(line.value, "n"))
    return;
  ResourceRules& rules = line.section;
  listSetting(rules.settings, line.entry.key, line.value);
  rules.unusable.forReceived =
      line.tolerate(kAllRefused, [&] { rules.container = parseContainer(line.value); });
}

// Makes a bad value in `read` a warning, and refuses the jobs that the key would apply to.
void readOrRefuse(const RulesLine& line, const std::function<void()>& read) {
  if (turnsNothingOn(line.value)) return;
  listSetting(line.section.settings, line.entry.key, line.value);
  keepFirstProblem(line.section.unusable.forReceived, line.tolerate(kAllRefused, read));
}

template <ProcessResource Resource>
void readProcessLimit(const RulesLine& line) {
  readOrRefuse(line, [&] {
    const auto parse = [&](const std::string& text) {
      return syntax::resolveProcessLimit(syntax::parseProcessLimit(Resource, text),
                                         line.config.resources.dialect);
    };
    const auto [usualText, mostText] = limitsIn(line.value);
    const ProcessLimit usual = parse(usualText);
    const ProcessLimit most = parse(mostText);
    if (usual.amount > most.amount) throw BadValue("the default is above the maximum");
    line.section.processDefaults.push_back(usual);
    line.section.processCeilings.push_back(most);
  });
}

void readWarningSignal(const RulesLine& line) {
  readOrRefuse(line, [&] { line.section.warning.signal = syntax::parseSignal(line.value); });
}

void readWarningTime(const RulesLine& line) {
  readOrRefuse(line, [&] { line.section.warning.lead = syntax::parseWarningTime(line.value); });
}

constexpr auto kResourceKeys = std::to_array<Key<ResourceRules>>({
    {{"RES_REQ",
      "none",
      "A [requirement](resources.md#precedence) merged into each job's. Its `rusage` amounts are "
      "also ceilings",
      {.guard = Guard::Once}},
     readRequirement},
    {{"GPU_REQ",
      "none",
      "Defaults for `bsub -gpu`. With `num`, every job gets GPUs",
      {.guard = Guard::Once}},
     readGpuRequirement},
    {{"RUNLIMIT",
      "none",
      "`[default] maximum`, each written as for `bsub -W`. A lone maximum is also the default",
      {.guard = Guard::Once, .live = LiveEdit::Value}},
     [](const RulesLine& line) { readLimit(line, &RunLimits::runTime, syntax::parseRunLimit); }},
    {{"CPULIMIT",
      "none",
      "The same for `bsub -c`",
      {.guard = Guard::Once, .live = LiveEdit::Value}},
     [](const RulesLine& line) { readLimit(line, &RunLimits::cpuTime, syntax::parseCpuLimit); }},
    {{"MEMLIMIT",
      "none",
      "The same for `bsub -M`",
      {.guard = Guard::Once, .live = LiveEdit::Value}},
     readMemoryLimit},
    {{"CONTAINER",
      "none",
      "`apptainer[image(IMAGE) options(WORDS)]`, or the same with `podman`: the "
      "[container](../user/containers.md) that each job runs in",
      {.guard = Guard::Once}},
     readContainer},
    {{"SWAPLIMIT", "none", "`[default] maximum` for [`bsub -v`](running.md#process-limits)"},
     readProcessLimit<ProcessResource::MemoryAndSwap>},
    {{"PROCESSLIMIT", "none", "The same for `bsub -p`"},
     readProcessLimit<ProcessResource::Processes>},
    {{"THREADLIMIT", "none", "The same for `bsub -T`"}, readProcessLimit<ProcessResource::Threads>},
    {{"CORELIMIT", "none", "The same for `bsub -C`"}, readProcessLimit<ProcessResource::CoreSize>},
    {{"DATALIMIT", "none", "The same for `bsub -D`"}, readProcessLimit<ProcessResource::DataSize>},
    {{"FILELIMIT", "none", "The same for `bsub -F`"}, readProcessLimit<ProcessResource::FileSize>},
    {{"STACKLIMIT", "none", "The same for `bsub -S`"},
     readProcessLimit<ProcessResource::StackSize>},
    {{"JOB_WARNING_ACTION", "none",
      "The default for [`bsub -wa`](running.md#a-warning-before-the-run-limit)"},
     readWarningSignal},
    {{"JOB_ACTION_WARNING_TIME", "none", "The default for `bsub -wt`"}, readWarningTime},
});

}  // namespace

std::span<const Key<ResourceRules>> resourceKeys() { return kResourceKeys; }

ResourceRules readResourceRules(Fields& fields, Config& config, Report& report) {
  ResourceRules rules;
  readTable(kResourceKeys, fields, rules, config, report);
  keepFirstProblem(rules.unusable.forReceived, readUnhonouredKeys(fields));
  keepFirstProblem(rules.unusable.forAll, rules.unusable.forReceived);
  return rules;
}

void readDefaultMethod(const ClusterLine& line) {
  ClusterResources& cluster = line.config.resources;
  keepFirstProblem(cluster.unusable.forUsage, line.tolerate("jobs with rusage are refused", [&] {
    cluster.defaultMethod = parseYesNo(line.value) ? Per::Task : Per::Job;
  }));
}

void listSetting(std::vector<Setting>& settings, std::string_view name, std::string_view value) {
  std::erase_if(settings, [&](const Setting& setting) { return setting.name == name; });
  settings.push_back({std::string(name), std::string(value)});
}

}  // namespace ferry::conf
