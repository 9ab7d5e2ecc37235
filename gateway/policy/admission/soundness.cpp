#include "gateway/policy/admission/soundness.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "gateway/syntax/resources/resource_options.h"
#include "gateway/syntax/resources/resource_words.h"
#include "gateway/syntax/resources/select.h"
#include "gateway/syntax/words.h"
#include "schema/logic/job_paths.h"
#include "schema/logic/requirement_text.h"

namespace ferry {
namespace {

using syntax::isPlainName;
using syntax::isResourceName;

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
  return step.operation == Operation::Text ? isPlainName(step.text) : isResourceName(step.text);
}

bool isSoundUsage(const Usage& usage) {
  return isResourceName(usage.resource) && usage.thousandths > 0 &&
         usage.thousandths <= syntax::kMaxThousandths && usage.per != Per::Unset &&
         usage.per <= Per::Task;
}

bool isSoundSpan(const JobClass& jobClass) {
  const Span span = jobClass.requirement.span;
  if (span.kind == SpanKind::Block) {
    return span.tasks > 0 && jobClass.tasks % span.tasks == 0 &&
           jobClass.maxTasks % span.tasks == 0;
  }
  const bool counts = span.kind == SpanKind::Tile || span.kind == SpanKind::Stripe;
  return span.kind <= SpanKind::Stripe && span.tasks <= (counts ? bounds::kTasks : 0);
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

}  // namespace

void checkResourcesAreSound(const JobClass& jobClass, const JobDetails& details) {
  const Requirement& requirement = jobClass.requirement;
  check(std::ranges::all_of(requirement.select, isSoundStep) && isWellFormed(requirement.select),
        "select");
  syntax::checkSelectBounds(requirement.select);
  checkEach(requirement.order, "order",
            [](const OrderKey& key) { return isResourceName(key.resource); });
  checkEach(requirement.same, "same", isResourceName);
  checkEach(requirement.usage, "rusage", isSoundUsage);
  check(std::ranges::adjacent_find(requirement.usage, std::greater_equal(), &Usage::resource) ==
            requirement.usage.end(),
        "rusage");
  check(isSoundSpan(jobClass), "span");
  check(isSoundGpu(requirement.gpu), "GPU requirement");
  checkEach(requirement.hosts, "host list", isSoundChoice);
  check(jobClass.maxTasks == 0 ||
            (jobClass.maxTasks >= jobClass.tasks && jobClass.maxTasks <= bounds::kTasks),
        "range of tasks");
  check(areSoundLimits(jobClass.limits), "limit");
  checkEach(details.copies, "list of file copies", isSoundCopy);
  check(jobClass.copiesFiles == !details.copies.empty(), "list of file copies");
  // With the longest requirement, all of a job still fits in one frame.
  std::size_t pathBytes = 0;
  for (const FileCopy& copy : details.copies) pathBytes += copy.local.size() + copy.remote.size();
  syntax::checkBound("The list of file copies", pathBytes, 4 * bounds::kExpressionBytes);
}

}  // namespace ferry
