#include "gateway/policy/admission/soundness.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <limits>
#include <set>

#include "gateway/syntax/resources/resource_options.h"
#include "gateway/syntax/resources/resource_words.h"
#include "gateway/syntax/resources/select.h"
#include "gateway/syntax/values.h"
#include "gateway/syntax/words.h"
#include "schema/logic/host_list.h"
#include "schema/logic/job_paths.h"
#include "schema/logic/path_checks.h"
#include "schema/logic/requirement_text.h"

namespace ferry {
namespace {

using syntax::isPlainName;
using syntax::isResourceName;

// What a text takes in a message, beyond its own bytes.
constexpr std::size_t kBytesOfAText = 16;
constexpr std::uint64_t kMaxBytes = std::uint64_t{1} << 60U;

void check(bool sound, std::string_view what) {
  if (!sound) throw syntax::Error(fmt::format("The job has a malformed {}", what));
}

template <class List, class IsSound>
void checkEach(const List& list, std::string_view what, IsSound isSound) {
  syntax::checkBound(fmt::format("The job's {}", what), list.size(), bounds::kListEntries,
                     "entries");
  check(std::ranges::all_of(list, isSound), what);
}

bool isSoundStep(const SelectStep& step) {
  if (step.operation == Operation::Number) {
    return step.thousandths >= 0 && step.thousandths <= syntax::kMaxThousandths &&
           step.text.empty();
  }
  if (step.operation > Operation::Or || step.thousandths != 0 || step.isSize) return false;
  if (arityOf(step.operation) > 0) return step.text.empty();
  // A feature of Slurm's may have a name such as `a100-80gb`, which no text in LSF's syntax can
  // give.
  return step.operation == Operation::Defined ? isResourceName(step.text) : isPlainName(step.text);
}

bool isSoundKey(const OrderKey& key) { return isResourceName(key.resource); }

// Only the names that the parser leaves in `rusage` pass. Limits count memory and GPUs under one
// name each, while a back end may know others for them.
bool isReservable(const std::string& resource) {
  using enum syntax::ResourceKind;
  if (!isResourceName(resource) || syntax::mainName(resource) != resource) return false;
  const syntax::ResourceKind kind = syntax::kindOf(resource);
  if (kind == Consumable) return !resource.starts_with("ngpus_");
  const std::string word = syntax::lowerCase(resource);
  return kind == Load || (kind == OfSite && word != "duration" && word != "decay");
}

bool isSoundUsage(const Usage& usage) {
  return isReservable(usage.resource) && usage.thousandths > 0 &&
         usage.thousandths <= syntax::kMaxThousandths && usage.per != Per::Unset &&
         usage.per <= Per::Task;
}

bool isSoundSpan(Span span) {
  const bool counts = span.kind >= SpanKind::Tile;
  return span.kind <= SpanKind::Stripe && span.tasks <= (counts ? bounds::kTasks : 0) &&
         (span.kind != SpanKind::Block || span.tasks > 0);
}

bool fitsItsSpan(const JobClass& jobClass) {
  const Span span = jobClass.requirement.span;
  return span.kind != SpanKind::Block ||
         (jobClass.tasks % span.tasks == 0 && jobClass.maxTasks % span.tasks == 0);
}

bool isSoundGpu(const GpuRequest& gpu) {
  if (gpu.count == 0) return gpu == GpuRequest();
  return gpu.count <= syntax::kMaxGpus && (gpu.per == Per::Host || gpu.per == Per::Task) &&
         (gpu.model.empty() || isPlainName(gpu.model)) && gpu.memoryBytes <= kMaxBytes;
}

bool isSoundChoice(const HostChoice& choice) {
  return (choice.host.empty() || isPlainName(choice.host)) &&
         (choice.cluster.empty() || isValidClusterName(choice.cluster));
}

// A few bytes can name many hosts, and each of them is looked at whenever the job is judged.
void checkGroupMembers(std::span<const HostChoice> choices) {
  constexpr std::size_t kMostBytes = 256 * bounds::kKiB;
  std::size_t bytes = 0;
  std::size_t hosts = 0;
  for (const HostChoice& choice : choices) {
    if (choice.members.empty()) continue;
    syntax::checkBound("The job's list of hosts in groups", bytes += choice.members.size(),
                       kMostBytes);
    const std::vector<std::string> names = expandHostList(choice.members);
    syntax::checkBound("The job's list of hosts in groups", hosts += names.size(),
                       2 * bounds::kHosts, "hosts");
    check(!choice.host.empty() && !names.empty(), "host list");
  }
}

bool areSoundLimits(const RunLimits& limits) {
  const auto isTime = [](Seconds time) {
    return time >= Seconds(0) && time.count() <= std::numeric_limits<std::int32_t>::max();
  };
  return isTime(limits.runTime) && isTime(limits.cpuTime) && limits.memoryBytes <= kMaxBytes &&
         limits.memoryRule <= MemoryRule::Hard;
}

bool isSoundCopy(const FileCopy& copy) {
  const auto isPath = [](const std::string& path) {
    return !path.empty() && path.size() <= bounds::kTextBytes &&
           path.find('\0') == std::string::npos;
  };
  return isPath(copy.local) && isPath(copy.remote) && (copy.before || copy.after) &&
         (copy.after || !copy.append);
}

bool areSoundDatasets(const JobFolders& folders) {
  return folders.datasets.size() <= bounds::kDatasetsPerJob &&
         std::ranges::all_of(folders.datasets,
                             [](const Dataset& one) { return one.bytes <= kMaxBytes; });
}

void checkSlurmRequest(const SlurmRequest& request) {
  check(request.tasks <= bounds::kTasks && request.cpusPerTask <= bounds::kTasks, "count of tasks");
  syntax::checkBound("The comment", request.comment.size(), bounds::kTextBytes);
  syntax::checkBound("The script's path", request.scriptPath.size(), bounds::kTextBytes);
  // These bounds let a job fit in one frame.
  for (const auto* texts : {&request.variables, &request.scriptArguments}) {
    const std::string all = syntax::join(*texts, " ");
    check(all.find('\0') == std::string::npos, "argument");
    syntax::checkBound("The list of arguments", all.size() + (kBytesOfAText * texts->size()),
                       4 * bounds::kExpressionBytes);
  }
}

bool isSoundFigure(const Figure& figure) {
  const double unit = figure.unit.value_or(1);
  return std::isfinite(figure.number) && figure.number >= 0 && std::isfinite(unit) && unit >= 1;
}

void checkStatedGpu(const StatedGpu& gpu) {
  check(gpu.count.value_or(0) <= syntax::kMaxGpus && gpu.per != Per::Job &&
            (!gpu.model || isPlainName(*gpu.model)) && isSoundFigure(gpu.memory.value_or(Figure())),
        "GPU requirement");
}

// Typed values must not get round the bound on a requirement's text, so their total size is held to
// the same bound.
void checkStatedRequirements(std::span<const StatedRequirement> requirements) {
  syntax::checkBound("-R", requirements.size(), bounds::kListEntries, "entries");
  std::size_t bytes = 0;
  for (const StatedRequirement& stated : requirements) {
    checkEach(stated.order, "order", isSoundKey);
    checkEach(stated.same, "same", isPlainName);
    checkEach(stated.usage, "rusage", [](const StatedUsage& usage) {
      return isResourceName(usage.resource) && isSoundFigure(usage.amount);
    });
    check(isSoundSpan(stated.span.value_or(Span())), "span");
    checkStatedGpu(stated.gpu);
    const std::uint32_t cpus = stated.boundCpus.value_or(1);
    check(cpus > 0 && cpus <= syntax::kMostSlotsPerTask, "affinity");
    for (const std::string& hint : stated.hints) bytes += hint.size() + 1;
    for (const SelectTerm& term : stated.select) {
      check(isSoundFigure(term.figure), "select");
      bytes += std::max<std::size_t>(term.text.size(), 1);
    }
    for (const OrderKey& key : stated.order) bytes += key.resource.size();
    for (const std::string& resource : stated.same) bytes += resource.size();
    for (const StatedUsage& usage : stated.usage) bytes += usage.resource.size();
  }
  syntax::checkBound("The resource requirement", bytes, bounds::kExpressionBytes);
}

bool isSoundWarning(const WarningSignal& warning) {
  const Seconds lead = warning.lead.value_or(Seconds(0));
  return warning.signal >= 0 && warning.signal < NSIG && areSoundLimits({.runTime = lead});
}

template <class Limit>
void checkProcessLimits(const std::vector<Limit>& limits) {
  std::set<ProcessResource> seen;
  checkEach(limits, "list of process limits", [&](const Limit& limit) {
    return limit.resource <= ProcessResource::Threads && seen.insert(limit.resource).second;
  });
}

void checkStatedRun(const Submit& submit) {
  const ResourceOptions& resources = submit.resources;
  check(isSoundWarning(submit.warning), "warning signal");
  checkProcessLimits(resources.processLimits);
  checkProcessLimits(resources.shellLimits);
  for (const StatedProcessLimit& limit : resources.processLimits)
    check(isSoundFigure(limit.amount), "process limit");
  checkEach(resources.features, "list of features", isResourceName);
  syntax::checkBound("A task", resources.slotsPerTask, syntax::kMostSlotsPerTask, "slots");
  syntax::checkBound("The job", resources.wholeHosts, bounds::kTasks, "hosts");
  check(resources.wholeHosts == 0 ? !resources.fillsHosts : submit.tasks > 0,
        "request for whole hosts");
}

bool hasWholeTasks(const JobClass& jobClass) {
  const Requirement& requirement = jobClass.requirement;
  const std::uint32_t each = requirement.slotsPerTask;
  if (each == 0) return true;
  const Span span = requirement.span;
  const bool keepsTasksWhole =
      span.kind == SpanKind::OneHost ||
      (span.kind != SpanKind::Stripe && span.tasks > 0 && span.tasks % each == 0);
  return keepsTasksWhole && jobClass.tasks % each == 0 && jobClass.maxTasks % each == 0;
}

bool isSoundStatedStep(const StatedStep& stated) {
  const ConditionStep& step = stated.step;
  const bool isOperator = step.test <= ConditionTest::Not;
  const bool mayNameElements = !isOperator && step.test < ConditionTest::CountDone;
  const bool isOneName =
      !isOperator && !stated.id && !stated.nameIsPrefix && !step.paired && stated.indexes.empty();
  if (stated.mayMatchNone && !isOneName) return false;
  if (!stated.origin.empty() && (!stated.id || !isValidClusterName(stated.origin))) return false;
  return stated.text.empty() == isOperator && stated.name.find('\0') == std::string::npos &&
         step.jobs.empty() && !step.set && step.setVersion == 0 &&
         areSoundIndexes(stated.indexes) &&
         (mayNameElements || (!step.paired && stated.indexes.empty()));
}

void checkStatedDependency(std::span<const StatedStep> steps) {
  std::size_t operands = 0;
  std::size_t bytes = 0;
  for (const StatedStep& stated : steps) {
    std::size_t taken = stated.step.test < ConditionTest::Not ? 2 : 0;
    if (stated.step.test == ConditionTest::Not) taken = 1;
    check(operands >= taken && isSoundStatedStep(stated), "dependency");
    operands = operands - taken + 1;
    bytes +=
        std::max<std::size_t>({stated.text.size(), stated.name.size(), stated.indexes.size(), 1});
  }
  check(operands <= 1, "dependency");
  syntax::checkBound("The dependency", bytes, bounds::kExpressionBytes);
}

}  // namespace

bool areSoundIndexes(std::span<const IndexRange> ranges) {
  return std::ranges::all_of(ranges, [](const IndexRange& range) {
    return range.first > 0 && range.first <= range.last && range.last <= bounds::kArrayIndex &&
           range.step > 0;
  });
}

void checkStatedValuesAreSound(const Submit& submit) {
  const ResourceOptions& resources = submit.resources;
  checkStatedRequirements(resources.requirements);
  checkStatedGpu(resources.gpu);
  checkEach(resources.hosts, "host list", isSoundChoice);
  checkGroupMembers(resources.hosts);
  check(!resources.memoryLimit || isSoundFigure(resources.memoryLimit->size), "memory limit");
  syntax::checkBound("The priority", submit.priorityText.size(), bounds::kNameBytes);
  const std::int64_t mostAps = submit.aps.kind == ApsKind::None ? 0 : syntax::kMaxAps * kThousand;
  check(submit.aps.thousandths >= -mostAps && submit.aps.thousandths <= mostAps, "APS value");
  check(submit.avoidedIds.size() <= 2, "list of ids to avoid");
  checkStatedDependency(submit.dependency);
  checkStatedRun(submit);
}

void checkResourcesAreSound(const JobClass& jobClass, const JobDetails& details) {
  const Requirement& requirement = jobClass.requirement;
  check(std::ranges::all_of(requirement.select, isSoundStep) && isWellFormed(requirement.select),
        "select");
  syntax::checkSelectBounds(requirement.select);
  checkEach(requirement.order, "order", isSoundKey);
  checkEach(requirement.same, "same", isPlainName);
  checkEach(requirement.usage, "rusage", isSoundUsage);
  check(std::ranges::adjacent_find(requirement.usage, std::greater_equal(), &Usage::resource) ==
            requirement.usage.end(),
        "rusage");
  check(isSoundSpan(requirement.span) && fitsItsSpan(jobClass), "span");
  check(hasWholeTasks(jobClass) && (requirement.exclusive || !requirement.fillsHosts), "layout");
  check(isSoundWarning(details.setup.warning), "warning signal");
  checkProcessLimits(details.setup.limits);
  check(isSoundGpu(requirement.gpu), "GPU requirement");
  checkEach(requirement.hosts, "host list", isSoundChoice);
  checkGroupMembers(*requirement.hosts);
  check(jobClass.maxTasks == 0 ||
            (jobClass.maxTasks >= jobClass.tasks && jobClass.maxTasks <= bounds::kTasks),
        "range of tasks");
  check(areSoundLimits(jobClass.limits), "limit");
  checkEach(details.copies, "list of file copies", isSoundCopy);
  check(jobClass.copiesFiles == !details.copies.empty(), "list of file copies");
  check(isSoundWorkspace(details.workspace) &&
            jobClass.inWorkspace == !details.workspace.root.empty(),
        "workspace");
  check(areSoundDatasets(jobClass.folders) && areSoundDatasets(details.survey.identities),
        "list of datasets");
  if (details.slurm) checkSlurmRequest(*details.slurm);
  const Container& container = details.container;
  check(container.runtime == ContainerRuntime::None
            ? container == Container()
            : container.runtime <= ContainerRuntime::Podman && !container.image.empty(),
        "container");
  // This bound lets a job fit in one frame, even if it also has the longest requirement.
  std::size_t pathBytes = 0;
  for (const FileCopy& copy : details.copies) pathBytes += copy.local.size() + copy.remote.size();
  syntax::checkBound("The list of file copies", pathBytes, 4 * bounds::kExpressionBytes);
}

}  // namespace ferry
