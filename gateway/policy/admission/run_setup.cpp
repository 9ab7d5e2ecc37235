#include "gateway/policy/admission/run_setup.h"

#include <fmt/core.h>

#include <algorithm>
#include <string_view>
#include <utility>

#include "gateway/syntax/resources/resource_options.h"
#include "gateway/syntax/words.h"
#include "schema/logic/abilities.h"
#include "schema/logic/job_paths.h"
#include "schema/logic/process_limits.h"

namespace ferry {
namespace {

void addDefaults(RunSetup& setup, const ResourceRules& rules) {
  if (setup.warning.signal == 0) setup.warning.signal = rules.warning.signal;
  if (!setup.warning.lead) setup.warning.lead = rules.warning.lead;
  addMissingLimits(setup.limits, rules.processDefaults);
}

std::uint64_t ceilingFor(const ProcessLimit& limit, const ResourceRules& rules) {
  return limitOn(limit.resource, rules.processCeilings).value_or(kNoProcessLimit);
}

void applyLevel(RunSetup& setup, const ResourceRules& rules, std::string_view whose) {
  for (const ProcessLimit& limit : setup.limits) {
    if (limit.amount <= ceilingFor(limit, rules)) continue;
    throw syntax::Error(
        fmt::format("{}: Cannot exceed {}'s hard limit(s)", namesOf(limit.resource).key, whose));
  }
  addDefaults(setup, rules);
  setup.bindsToCpus |= rules.requirement.boundCpus.has_value();
}

}  // namespace

RunSetup runSetupFor(const Config& config, const JobClass& jobClass, const Submit& submit) {
  const ResourceOptions& options = submit.resources;
  const auto binds = [](const StatedRequirement& stated) { return stated.boundCpus.has_value(); };
  RunSetup setup{.warning = submit.warning,
                 .limitsEachHost = options.limitsEachHost,
                 .bindsToCpus = std::ranges::any_of(options.requirements, binds)};
  for (const StatedProcessLimit& stated : options.processLimits)
    setup.limits.push_back(syntax::resolveProcessLimit(stated, config.resources.dialect));
  const auto& applications = config.resources.applications;
  if (const auto found = applications.find(*jobClass.application); found != applications.end())
    applyLevel(setup, found->second, "application");
  if (const QueueConfig* queue = config.findQueue(jobClass.queue))
    applyLevel(setup, queue->resources, "queue");
  addMissingLimits(setup.limits, options.shellLimits);
  return setup;
}

RunSetup runSetupIn(const ResourceRules& queue, RunSetup setup) {
  addDefaults(setup, queue);
  for (ProcessLimit& limit : setup.limits)
    limit.amount = std::min(limit.amount, ceilingFor(limit, queue));
  return setup;
}

std::vector<std::string> setupNeedsOf(const Config& config, const JobClass& jobClass,
                                      const Submit& submit) {
  const RunSetup setup = runSetupFor(config, jobClass, submit);
  std::vector<std::string> needs;
  const auto need = [&](bool needed, std::string_view name) {
    if (needed) needs.emplace_back(name);
  };
  need(setup.warning.isSet(), ability::kWarningSignal);
  need(!setup.limits.empty() || setup.limitsEachHost, ability::kProcessLimits);
  need(setup.bindsToCpus, ability::kBinding);
  need(submit.details.slurm.has_value(), ability::kSlurmJobs);
  need(submit.details.directOutput, ability::kDirectOutput);
  need(!submit.details.outputDir.empty() || !config.defaultOutputDir.empty(), ability::kOutputDir);
  return needs;
}

void applyOutputDir(const Config& config, const JobSpec& spec, JobDetails& details) {
  if (details.outputDir.empty()) details.outputDir = config.defaultOutputDir;
  if (details.outputDir.empty()) return;
  const std::string folder = outputDirPattern(spec, details);
  std::vector<FileCopy> copies;
  for (FileCopy copy : details.copies) {
    if (copy.after && isRelativeJobPath(copy.local)) {
      // A file that goes both ways still comes from the submission folder.
      if (std::exchange(copy.before, false)) copies.push_back({copy.local, copy.remote, true});
      copy.local = folder + '/' + copy.local;
    }
    copies.push_back(std::move(copy));
  }
  details.copies = std::move(copies);
}

}  // namespace ferry
