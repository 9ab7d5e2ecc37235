#include "gateway/policy/admission/task_layout.h"

#include <fmt/core.h>

#include <algorithm>

#include "gateway/syntax/resources/resource_options.h"
#include "gateway/syntax/resources/resource_words.h"
#include "gateway/syntax/words.h"
#include "schema/bounds.h"
#include "schema/logic/abilities.h"

namespace ferry {
namespace {

std::uint32_t slotsOfTasks(std::uint64_t tasks, std::uint64_t slotsPerTask) {
  syntax::checkBound("Too many processors requested. The job", tasks * slotsPerTask, bounds::kTasks,
                     "slots");
  return static_cast<std::uint32_t>(tasks * slotsPerTask);
}

void checkBlock(const JobClass& jobClass) {
  const Span span = jobClass.requirement.span;
  if (span.kind != SpanKind::Block) return;
  if (jobClass.tasks % span.tasks != 0 || jobClass.maxTasks % span.tasks != 0) {
    throw syntax::Error(fmt::format(
        "span[block={0}]: The number of tasks (-n) must be a multiple of {0}", span.tasks));
  }
}

// The span in slots that keeps each task's slots on one host.
Span spanOfWideTasks(Span span, std::uint32_t mostTasks, std::uint32_t slotsPerTask) {
  if (span.kind == SpanKind::OneHost || mostTasks == 1) return {SpanKind::OneHost};
  if (span.kind == SpanKind::Any) return {SpanKind::Block, slotsPerTask};
  if (span.kind == SpanKind::Stripe || span.tasks == 0)
    throw syntax::Unsupported("span[stripe] or span[ptile='!'] with several slots for each task");
  return {span.kind, slotsOfTasks(std::min(span.tasks, mostTasks), slotsPerTask)};
}

// Every back end that has GPUs can count them by host, which is possible if each host gets the same
// known number of tasks.
void countGpusByHost(JobClass& jobClass) {
  Requirement& requirement = jobClass.requirement;
  if (requirement.gpu->per != Per::Task || jobClass.maxTasks > 0) return;
  std::uint32_t each = requirement.span.kind == SpanKind::Tile ? requirement.span.tasks : 0;
  if (isOnOneHost(jobClass)) each = jobClass.tasks;
  const std::uint64_t gpus = std::uint64_t{each} * requirement.gpu->count;
  if (each == 0 || jobClass.tasks % each != 0 || gpus > syntax::kMaxGpus) return;
  requirement.gpu.edit().count = static_cast<std::uint32_t>(gpus);
  requirement.gpu.edit().per = Per::Host;
}

void widenTasks(JobClass& jobClass, std::uint32_t slotsPerTask) {
  countGpusByHost(jobClass);
  Requirement& requirement = jobClass.requirement;
  const std::uint32_t mostTasks = std::max(jobClass.tasks, jobClass.maxTasks);
  requirement.slotsPerTask = static_cast<std::uint16_t>(slotsPerTask);
  requirement.span = spanOfWideTasks(requirement.span, mostTasks, slotsPerTask);
  for (Usage& usage : requirement.usage) {
    if (usage.per != Per::Task) continue;
    const double each = static_cast<double>(usage.thousandths) / kThousand;
    // A job's amount is exact, but only an amount for each slot follows a range of tasks.
    const bool isRange = jobClass.maxTasks > 0;
    usage.thousandths = syntax::thousandthsOf(isRange ? each / slotsPerTask : each * mostTasks);
    usage.per = isRange ? Per::Task : Per::Job;
  }
  jobClass.tasks = slotsOfTasks(jobClass.tasks, slotsPerTask);
  jobClass.maxTasks = slotsOfTasks(jobClass.maxTasks, slotsPerTask);
}

}  // namespace

TaskLayout::TaskLayout(const Submit& submit)
    : tasks_(submit.tasks),
      maxTasks_(submit.resources.maxTasks > submit.tasks ? submit.resources.maxTasks : 0),
      slotsPerTask_(submit.resources.slotsPerTask),
      wholeHosts_(submit.resources.wholeHosts),
      fillsHosts_(submit.resources.fillsHosts) {}

void TaskLayout::applyTo(JobClass& jobClass, std::optional<Span> ownSpan,
                         std::optional<std::uint32_t> boundCpus) const {
  jobClass.tasks = tasks_;
  jobClass.maxTasks = maxTasks_;
  if (wholeHosts_ > 0) spreadOverWholeHosts(jobClass, ownSpan);
  checkBlock(jobClass);
  const std::uint32_t slotsPerTask = slotsPerTask_ > 0 ? slotsPerTask_ : boundCpus.value_or(1);
  if (slotsPerTask > 1) widenTasks(jobClass, slotsPerTask);
}

void TaskLayout::spreadOverWholeHosts(JobClass& jobClass, std::optional<Span> ownSpan) const {
  const Span span = ownSpan.value_or(Span());
  const bool statesTile = span.kind == SpanKind::Tile && span.tasks > 0;
  if (fillsHosts_) jobClass.tasks = slotsOfTasks(wholeHosts_, statesTile ? span.tasks : 1);
  const std::uint32_t tile = statesTile ? span.tasks : (jobClass.tasks - 1) / wholeHosts_ + 1;
  const bool spanAgrees = span.kind == SpanKind::Any || span.kind == SpanKind::Tile ||
                          (span.kind == SpanKind::OneHost && wholeHosts_ == 1);
  if (maxTasks_ > 0 || !spanAgrees)
    throw syntax::Error("A job on whole hosts takes no range of tasks, and no span but ptile");
  if ((jobClass.tasks - 1) / tile + 1 != wholeHosts_) {
    throw syntax::Error(fmt::format("{} task(s) at {} on each host do not make {} host(s)",
                                    jobClass.tasks, tile, wholeHosts_));
  }
  Requirement& requirement = jobClass.requirement;
  requirement.span = wholeHosts_ == 1 ? Span{SpanKind::OneHost} : Span{SpanKind::Tile, tile};
  requirement.exclusive = true;
  requirement.fillsHosts = fillsHosts_ && !statesTile;
}

}  // namespace ferry
