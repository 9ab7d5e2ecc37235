#include "cluster_adapter/gridengine/qsub_options.h"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <filesystem>
#include <stdexcept>

#include "cluster_adapter/gridengine/replies.h"
#include "cluster_adapter/queueing/backend_variables.h"
#include "cluster_adapter/registry/backends.h"
#include "cluster_adapter/text.h"
#include "platform/child_process.h"
#include "schema/bounds.h"
#include "schema/logic/abilities.h"
#include "schema/logic/host_list.h"
#include "schema/logic/requirement_text.h"

namespace ferry::gridengine {
namespace {

using Words = std::vector<std::string>;
using Rule = ParallelEnvironment::Rule;

// BACKEND_OPTIONS, taken apart.
struct SiteOptions {
  Words environments;  // The names or patterns after -pe.
  Words rest;
};

SiteOptions siteOptionsOf(const Words& words) {
  const std::vector<std::string_view> withValues = traits().optionsWithValues;
  SiteOptions site;
  for (auto word = words.begin(); word != words.end(); ++word) {
    const auto left = words.end() - word - 1;
    if (isOneOf(*word, {"-q", "-t", "-sync", "-now", "-b", "-N", "-i", "-o", "-e", "-j", "-r", "-S",
                        "-wd", "-cwd", "-clear", "-verify"})) {
      throw std::runtime_error(fmt::format("BACKEND_OPTIONS cannot have {}{}", *word,
                                           *word == "-q" ? "; use BACKEND_QUEUE" : ""));
    }
    if (*word == "-pe") {
      if (left == 0 || (left > 1 && leadingNumber(word[2]) > 0))
        throw std::runtime_error("in BACKEND_OPTIONS, -pe takes a name and no number of slots");
      site.environments.push_back(*++word);
      continue;
    }
    // The value may be a user's text, and must never be taken for an option.
    if (left > 0 && std::ranges::count(withValues, *word) > 0) site.rest.push_back(*word++);
    site.rest.push_back(*word);
  }
  return site;
}

// The queue instances that the job may use.
std::vector<QueueInstance> instancesFor(const Demand& demand, const Cell& cell) {
  const Words listed =
      expandHostList(demand.chosenHosts.empty() ? demand.excludedHosts : demand.chosenHosts);
  const std::set<std::string_view> hosts(listed.begin(), listed.end());
  std::vector<QueueInstance> instances = cell.instances;
  std::erase_if(instances, [&](const QueueInstance& one) {
    return (!demand.backendQueue.empty() && one.queue != demand.backendQueue) ||
           hosts.contains(one.host) == demand.chosenHosts.empty();
  });
  if (instances.empty()) throw std::runtime_error("Grid Engine has no queue on the job's hosts");
  return instances;
}

std::string nameOf(const QueueInstance& one) { return one.queue + '@' + one.host; }

// How many tasks each host must take, or 0 if the job leaves that open.
std::uint32_t tasksPerHost(const JobClass& jobClass) {
  if (isOnOneHost(jobClass)) return jobClass.tasks;
  const Span span = jobClass.requirement.span;
  return span.kind == SpanKind::Tile ? std::min(span.tasks, jobClass.tasks) : 0;
}

bool fits(const ParallelEnvironment& environment, const JobClass& jobClass) {
  const std::uint32_t wanted = tasksPerHost(jobClass);
  if (environment.rule == Rule::FixedPerHost) {
    return jobClass.tasks % environment.slotsPerHost == 0 &&
           (wanted == 0 || wanted == environment.slotsPerHost);
  }
  return wanted == 0 || (environment.rule == Rule::OneHost && wanted == jobClass.tasks);
}

// Those that leave Grid Engine the most choice come first, and then those in which blaunch works.
Words environmentsByPreference(std::vector<ParallelEnvironment> environments) {
  std::ranges::stable_sort(environments, {}, [](const ParallelEnvironment& one) {
    return std::tuple(one.rule != Rule::AnyHosts, one.rule != Rule::OneHost, !one.startsTasks);
  });
  Words names;
  for (const ParallelEnvironment& one : environments) names.push_back(one.name);
  return names;
}

// Grid Engine may pick any environment that a pattern matches, so all of them must fit.
std::string environmentFor(const JobClass& jobClass, const Words& named, const Cell& cell,
                           const std::vector<QueueInstance>& instances) {
  for (const std::string& pattern :
       named.empty() ? environmentsByPreference(cell.environments) : named) {
    bool offered = false;
    bool allFit = true;
    for (const ParallelEnvironment& one : cell.environments) {
      if (::fnmatch(pattern.c_str(), one.name.c_str(), 0) != 0) continue;
      allFit &= fits(one, jobClass);
      offered |= std::ranges::any_of(instances, [&](const QueueInstance& instance) {
        return one.instances.contains(nameOf(instance));
      });
    }
    if (offered && allFit) return pattern;
  }
  const std::uint32_t each = tasksPerHost(jobClass);
  throw std::runtime_error(
      fmt::format("no parallel environment of the Grid Engine queue{} gives {} slots{}",
                  named.empty() ? "" : " that BACKEND_OPTIONS names", jobClass.tasks,
                  each == 0 ? "" : fmt::format(" with {} on a host", each)));
}

// The mebibytes that `tasks` of the job's tasks reserve on one host. With `orLimit`, the memory
// limit stands in for a job that reserves none.
std::uint64_t mebibytesFor(const JobClass& jobClass, std::uint64_t tasks, bool orLimit) {
  const std::vector<Usage>& all = jobClass.requirement.usage;
  const auto usage = std::ranges::find(all, "mem", &Usage::resource);
  if (usage == all.end() && !orLimit) return 0;
  const std::uint64_t bytes =
      usage == all.end() ? jobClass.limits.memoryBytes : sizeInBytes(usage->thousandths);
  const std::uint64_t mebibytes = (bytes + bounds::kMiB - 1) / bounds::kMiB;
  if (usage != all.end() && usage->per == Per::Task) return mebibytes * tasks;
  return (mebibytes * tasks + jobClass.tasks - 1) / std::max(jobClass.tasks, 1U);
}

// A job that did not ask for a consumable such as h_vmem would be confined to the site's default,
// so its memory limit counts there.
Words memoryRequests(const JobClass& jobClass, const Cell& cell) {
  const std::uint32_t onHost = std::max(tasksPerHost(jobClass), 1U);
  Words words;
  const auto request = [&](std::string_view name, std::uint64_t mebibytes) {
    if (mebibytes > 0) words.insert(words.end(), {"-l", fmt::format("{}={}M", name, mebibytes)});
  };
  for (const auto& [name, perSlot] : cell.memory)
    request(name, mebibytesFor(jobClass, perSlot ? 1 : onHost, true));
  if (cell.memory.empty()) request(kFreeMemory, mebibytesFor(jobClass, onHost, false));
  return words;
}

// The limit that Grid Engine puts on a job that has none of its own.
Seconds defaultRunLimit(const Demand& demand, const Cell& cell) {
  Seconds limit = cell.runLimit(demand.backendQueue);
  for (const std::string& word : demand.options) {
    for (const std::string_view request : partsOf(word, ",")) {
      if (request.starts_with("h_rt=")) limit = durationOf(request.substr(request.find('=') + 1));
    }
  }
  return limit;
}

}  // namespace

Words qsubOptions(const Demand& demand, const std::string& tag, const Cell& cell) {
  const JobClass& jobClass = demand.jobClass;
  const SiteOptions site = siteOptionsOf(demand.options);
  const std::vector<QueueInstance> instances = instancesFor(demand, cell);
  const Words memory = memoryRequests(jobClass, cell);
  // -clear drops what the files sge_request and .sge_request ask for.
  Words words{"-clear", "-m", "n"};
  const auto add = [&](const Words& more) { words.insert(words.end(), more.begin(), more.end()); };
  // This refuses a job that could never start, but also any job that asks for a load value.
  if (memory.empty() || !cell.memory.empty()) add({"-w", "e"});
  // The last request for a resource counts, so the site's are defaults.
  add(site.rest);
  add(memory);
  if (!demand.chosenHosts.empty() || !demand.excludedHosts.empty()) {
    for (const QueueInstance& one : instances) add({"-q", nameOf(one)});
  } else if (!demand.backendQueue.empty()) {
    add({"-q", demand.backendQueue});
  }
  if (jobClass.tasks > 1) {
    add({"-pe", environmentFor(jobClass, site.environments, cell, instances),
         std::to_string(jobClass.tasks)});
  }
  if (const auto limit = jobClass.limits.runTime.count(); limit > 0) {
    add({"-l", fmt::format("h_rt={}", limit)});
    // Otherwise the job could start in a queue whose soft limit is shorter.
    if (std::ranges::any_of(instances, &QueueInstance::hasSoftLimit))
      add({"-l", fmt::format("s_rt={}", limit)});
  } else if (const Seconds usual = defaultRunLimit(demand, cell); usual > Seconds(0)) {
    add({"-v", fmt::format("{}={}", kBackendRunLimitVariable, usual.count())});
  }
  add({"-N", fmt::format("{}{}", kNamePrefix, tag), "-ac",
       fmt::format("{}={}", kTagVariable, tag)});
  add({"-terse", "-notify", "-r", "n", "-b", "n", "-now", "n", "-S", "/bin/sh", "-wd", "/", "-j",
       "y", "-o", "/dev/null"});
  return words;
}

std::string jobScript(const DriverSettings& settings, const std::string& folder) {
  std::string line =
      fmt::format("test -d {} && {} {} || exit 100",
                  shellWord(std::filesystem::path(folder).parent_path().string()),
                  shellWord(settings.runner.empty() ? settings.helperProgram : settings.runner),
                  shellWord(folder));
  // qsub reads directives on every line. A newline in a path is in quotes, where '' adds nothing.
  for (std::size_t at = line.find('\n'); at != std::string::npos; at = line.find('\n', at + 1))
    line.insert(at + 1, "''");
  // Grid Engine signals the whole process group, and the job lasts only as long as this shell.
  return fmt::format("#!/bin/sh\ntrap : INT TERM USR1 USR2 XCPU\n{}\n", line);
}

}  // namespace ferry::gridengine
