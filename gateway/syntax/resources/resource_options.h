// The values of bsub's resource options other than -R, and of the configuration keys that are like
// them. Each parser throws Error for text that is not in its language.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "gateway/syntax/resources/dialect.h"
#include "schema/job.h"
#include "schema/stated_resources.h"

namespace ferry::syntax {

inline constexpr std::uint32_t kMaxGpus = 1000;  // On one host.

// `-gpu -` or `-gpu "num=2/task:mode=shared"`.
StatedGpu parseGpu(std::string_view text, const Dialect& dialect);

// Takes the two halves of `2/task`.
void setGpuCount(std::string_view count, std::optional<std::string_view> method, StatedGpu& gpu);

// `-m "a b+2 c! d@west others"`. A cluster's name alone comes back as a host's.
std::vector<HostChoice> parseHosts(std::string_view text);

struct MemoryLimit {
  std::uint64_t bytes = 0;  // In the dialect that was given.
  StatedMemoryLimit stated;
};

// `-M n[unit][!]`.
MemoryLimit parseMemoryLimit(std::string_view text, const Dialect& dialect);

// Rounded up to a whole unit of the dialect. The Error for a size out of range quotes `text`.
std::uint64_t memoryLimitBytes(const Figure& size, const Dialect& dialect, std::string_view text);

// `-f "local > [remote]"`.
FileCopy parseFileCopy(std::string_view text);

// One entry of RESRSV_LIMIT, in thousandths.
struct UsageRange {
  std::string resource;
  std::int64_t min = 0;
  std::int64_t max = 0;
};

// RESRSV_LIMIT: `[mem=30,100] [swp=200]`.
std::vector<UsageRange> parseUsageRanges(std::string_view text, const Dialect& dialect);

// Throws Error if a job's -R options together are too many or too long.
void checkRequirementBounds(std::span<const std::string> texts);

// A limit such as that of `bsub -S`: a count, a size, or `unlimited`.
StatedProcessLimit parseProcessLimit(ProcessResource resource, std::string_view text);
// Applies the cluster's unit. An amount too large to count is no limit.
ProcessLimit resolveProcessLimit(const StatedProcessLimit& stated, const Dialect& dialect);

}  // namespace ferry::syntax
