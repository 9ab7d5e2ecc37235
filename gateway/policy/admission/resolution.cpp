#include "gateway/policy/admission/resolution.h"

#include <fmt/core.h>

#include <algorithm>

#include "gateway/syntax/resources/requirement.h"
#include "gateway/syntax/resources/resource_options.h"
#include "gateway/syntax/resources/resource_words.h"
#include "gateway/syntax/resources/select.h"
#include "gateway/syntax/words.h"
#include "schema/logic/requirement_text.h"

namespace ferry {
namespace {

using syntax::Error;

template <class Value>
void overlay(std::optional<Value>& value, const std::optional<Value>& above) {
  if (above) value = above;
}

void overlay(Per& per, Per above) {
  if (above != Per::Unset) per = above;
}

void overlay(StatedGpu& gpu, const StatedGpu& above) {
  gpu.asked |= above.asked;
  overlay(gpu.count, above.count);
  overlay(gpu.per, above.per);
  overlay(gpu.model, above.model);
  overlay(gpu.memory, above.memory);
  overlay(gpu.exclusiveProcess, above.exclusiveProcess);
  overlay(gpu.exclusiveJob, above.exclusiveJob);
  overlay(gpu.mps, above.mps);
}

// Merges everything except `select`, because each level's `select` is resolved separately.
void overlay(StatedRequirement& stated, const StatedRequirement& above) {
  for (const std::string& resource : above.same) {
    if (std::ranges::find(stated.same, resource) == stated.same.end())
      stated.same.push_back(resource);
  }
  for (const StatedUsage& usage : above.usage) {
    const auto below = std::ranges::find(stated.usage, usage.resource, &StatedUsage::resource);
    if (below == stated.usage.end()) {
      stated.usage.push_back(usage);
    } else {
      below->amount = usage.amount;
      overlay(below->per, usage.per);
    }
  }
  if (!above.order.empty()) stated.order = above.order;
  overlay(stated.span, above.span);
  overlay(stated.boundCpus, above.boundCpus);
  overlay(stated.gpu, above.gpu);
  syntax::checkBound("rusage", stated.usage.size(), bounds::kListEntries, "entries");
  syntax::checkBound("same", stated.same.size(), bounds::kListEntries, "entries");
}

StatedRequirement statedBy(const ResourceOptions& options) {
  StatedRequirement stated{.gpu = options.gpu};
  for (StatedRequirement more : options.requirements) {
    // The `order` sections of one job's -R options add up, although a higher level's `order`
    // replaces a lower level's.
    for (const OrderKey& key : more.order) {
      std::erase_if(stated.order,
                    [&](const OrderKey& old) { return old.resource == key.resource; });
    }
    more.order.insert(more.order.begin(), stated.order.begin(), stated.order.end());
    syntax::checkBound("order", more.order.size(), bounds::kListEntries, "entries");
    overlay(stated, more);
  }
  return stated;
}

std::vector<HostChoice> hostsOf(const Config& config, const Submit& submit) {
  const auto isCluster = [&](const std::string& name) {
    return name == config.cluster || config.findPeer(name) != nullptr;
  };
  std::vector<HostChoice> hosts = submit.resources.hosts;
  if (!hosts.empty() && !submit.clusters.empty())
    throw Error("-m and -clusters cannot be used together; -m takes clusters too");
  for (HostChoice& choice : hosts) {
    if (choice.cluster.empty() && isCluster(choice.host)) std::swap(choice.host, choice.cluster);
    if (!choice.cluster.empty() && !isCluster(choice.cluster)) {
      throw Error(choice.cluster + ": Bad host name, host group name or cluster name");
    }
  }
  return hosts;
}

ResourceRules applicationNamed(const Config& config, const std::string& name) {
  if (name.empty()) return {};
  const auto found = config.resources.applications.find(name);
  if (found == config.resources.applications.end()) {
    throw Error(syntax::excerpt(name) + ": No such application profile");
  }
  return found->second;
}

void checkUsable(const UnusableRules& unusable, const StatedRequirement& stated) {
  if (!unusable.forAll.empty()) throw Error(unusable.forAll);
  if (stated.gpu.asked && !unusable.forGpus.empty()) throw Error(unusable.forGpus);
  if (!stated.usage.empty() && !unusable.forUsage.empty()) throw Error(unusable.forUsage);
}

std::string amountText(const std::string& resource, std::int64_t thousandths) {
  return isSizeResource(resource) && thousandths > 0
             ? sizeText(sizeInBytes(thousandths))
             : fmt::format("{}", static_cast<double>(thousandths) / kThousand);
}

std::optional<std::int64_t> amountIn(const StatedRequirement& stated, const std::string& resource,
                                     const syntax::Dialect& dialect) {
  if (resource == syntax::kGpuResource && stated.gpu.count) return *stated.gpu.count * kThousand;
  const auto usage = std::ranges::find(stated.usage, resource, &StatedUsage::resource);
  if (usage == stated.usage.end()) return std::nullopt;
  return syntax::amountOf(resource, usage->amount, dialect);
}

void checkUsageAllowed(const Usage& usage, const QueueConfig& queue,
                       const syntax::Dialect& dialect) {
  const ResourceRules& rules = queue.resources;
  const auto amount = [&](std::int64_t thousandths) {
    return amountText(usage.resource, thousandths);
  };
  const auto range =
      std::ranges::find(rules.ranges, *usage.resource, &syntax::UsageRange::resource);
  if (range != rules.ranges.end()) {
    if (usage.thousandths >= range->min && usage.thousandths <= range->max) return;
    throw Error(fmt::format(
        "Error in rusage section: {} is {}, and RESRSV_LIMIT of queue <{}> allows {} to {}",
        usage.resource, amount(usage.thousandths), queue.name, amount(range->min),
        amount(range->max)));
  }
  const std::optional<std::int64_t> ceiling = amountIn(rules.requirement, usage.resource, dialect);
  if (ceiling && usage.thousandths > *ceiling) {
    throw Error(fmt::format(
        "Error in rusage section: {} is {}, and cannot exceed the {} in RES_REQ of queue <{}>",
        usage.resource, amount(usage.thousandths), amount(*ceiling), queue.name));
  }
}

void fillIn(RunLimits& limits, const RunLimits& defaults) {
  if (limits.runTime == Seconds(0)) limits.runTime = defaults.runTime;
  if (limits.cpuTime == Seconds(0)) limits.cpuTime = defaults.cpuTime;
  if (limits.memoryBytes == 0) {
    limits.memoryBytes = defaults.memoryBytes;
    limits.memoryRule = defaults.memoryRule;
  }
}

void checkCeilings(const RunLimits& limits, const RunLimits& ceilings, std::string_view whose) {
  const auto check = [&](std::string_view name, auto value, auto ceiling) {
    if (ceiling != decltype(ceiling)() && value > ceiling) {
      throw Error(fmt::format("{}: Cannot exceed {}'s hard limit(s)", name, whose));
    }
  };
  check("RUNLIMIT", limits.runTime, ceilings.runTime);
  check("CPULIMIT", limits.cpuTime, ceilings.cpuTime);
  check("MEMLIMIT", limits.memoryBytes, ceilings.memoryBytes);
}

}  // namespace

const std::string& applicationOf(const Config& config, const Submit& submit) {
  const std::string& named = submit.resources.application;
  return named.empty() ? config.resources.defaultApplication : named;
}

Container containerFor(const Config& config, const JobClass& jobClass,
                       const std::string& chosenImage) {
  Container container;
  if (const QueueConfig* queue = config.findQueue(jobClass.queue))
    container = queue->resources.container;
  const auto& applications = config.resources.applications;
  if (const auto found = applications.find(*jobClass.application);
      found != applications.end() && found->second.container.isSet())
    container = found->second.container;
  if (container.image == kChosenImage) container.image = chosenImage;
  return container;
}

Resolution::Resolution(const Config& config, const Submit& submit)
    : config_(config),
      application_(applicationNamed(config, applicationOf(config, submit))),
      job_(statedBy(submit.resources)),
      hosts_(hostsOf(config, submit)),
      limits_{.runTime = submit.runLimit, .cpuTime = submit.resources.cpuLimit},
      layout_(submit),
      exclusive_(submit.resources.exclusive || submit.resources.wholeHosts > 0),
      limitsEachHost_(submit.resources.limitsEachHost) {
  const syntax::Dialect& dialect = config.resources.dialect;
  for (const StatedRequirement& stated : submit.resources.requirements)
    syntax::requireAlso(select_, syntax::resolveSelect(stated.select, dialect));
  for (const std::string& feature : submit.resources.features)
    syntax::requireAlso(select_,
                        std::vector<SelectStep>{{.operation = Operation::Name, .text = feature}});
  if (!submit.resources.memoryLimit) return;
  const auto& [size, hard] = *submit.resources.memoryLimit;
  limits_.memoryBytes = syntax::memoryLimitBytes(size, dialect, fmt::format("{}", size.number));
  limits_.memoryRule = hard ? MemoryRule::Hard : config.resources.memoryRule;
}

void Resolution::resolve(const QueueConfig& queue, JobClass& jobClass) const {
  const syntax::Dialect& dialect = config_.resources.dialect;
  StatedRequirement stated{.gpu = config_.resources.gpu};
  std::vector<SelectStep> select;
  for (const ResourceRules* level : {&queue.resources, &application_}) {
    overlay(stated.gpu, level->gpu);
    overlay(stated, level->requirement);
    syntax::requireAlso(select, syntax::resolveSelect(level->requirement.select, dialect));
  }
  overlay(stated, job_);
  syntax::requireAlso(select, select_);
  const std::vector<Usage> amounts = syntax::resolveUsage(stated.usage, dialect);
  for (const UnusableRules* unusable :
       {&config_.resources.unusable, &queue.resources.unusable, &application_.unusable}) {
    checkUsable(*unusable, stated);
  }
  syntax::checkSelectBounds(select);
  if (exclusive_ && !queue.allowsExclusive) {
    throw Error(fmt::format("{}: Queue does not accept EXCLUSIVE jobs", queue.name));
  }
  jobClass.requirement = {.select = std::move(select),
                          .order = std::move(stated.order),
                          .same = std::move(stated.same),
                          .usage = usageOf(amounts),
                          .span = stated.span.value_or(Span()),
                          .gpu = gpuOf(stated.gpu),
                          .hosts = hosts_,
                          .exclusive = exclusive_};
  for (const Usage& usage : amounts) checkUsageAllowed(usage, queue, dialect);
  if (const std::uint32_t gpus = jobClass.requirement.gpu->count; gpus > 0) {
    checkUsageAllowed({std::string(syntax::kGpuResource), gpus * kThousand}, queue, dialect);
  }
  layout_.applyTo(jobClass, job_.span, stated.boundCpus);
  jobClass.limits = limitsIn(queue.resources);
}

std::vector<Usage> Resolution::usageOf(std::vector<Usage> stated) const {
  const ClusterResources& cluster = config_.resources;
  std::erase_if(stated, [](const Usage& usage) { return usage.thousandths == 0; });
  for (Usage& usage : stated) {
    if (std::ranges::find(config_.features, *usage.resource) != config_.features.end()) {
      throw Error(
          fmt::format("Error in rusage section: {} is not a consumable resource", usage.resource));
    }
    if (usage.per != Per::Unset) continue;
    const auto method = cluster.methods.find(usage.resource);
    usage.per = method == cluster.methods.end() ? cluster.defaultMethod : method->second;
  }
  std::ranges::sort(stated);
  return stated;
}

GpuRequest Resolution::gpuOf(StatedGpu stated) const {
  if (!stated.asked || stated.count == 0U) return {};
  if (stated.per == Per::Unset) {
    const auto& methods = config_.resources.methods;
    const auto method = methods.find(syntax::kGpuResource);
    stated.per = method != methods.end() && method->second == Per::Task ? Per::Task : Per::Host;
  }
  const bool exclusiveProcess = stated.exclusiveProcess.value_or(false);
  return {.count = stated.count.value_or(1),
          .per = stated.per,
          .model = stated.model.value_or(""),
          .memoryBytes = sizeInBytes(
              syntax::amountOf("mem", stated.memory.value_or(Figure()), config_.resources.dialect)),
          .exclusiveProcess = exclusiveProcess,
          .exclusiveJob = exclusiveProcess || stated.exclusiveJob.value_or(false),
          .mps = stated.mps.value_or(false)};
}

RunLimits Resolution::limitsIn(const ResourceRules& queue) const {
  RunLimits limits = limits_;
  checkCeilings(limits, application_.ceilings, "application");
  fillIn(limits, application_.defaults);
  checkCeilings(limits, queue.ceilings, "queue");
  fillIn(limits, queue.defaults);
  if (limitsEachHost_ && limits.memoryBytes > 0 && limits.memoryRule == MemoryRule::PerProcess)
    limits.memoryRule = MemoryRule::PerJob;
  return limits;
}

}  // namespace ferry
