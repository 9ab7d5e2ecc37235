// The values of bsub's resource options other than -R, and of the configuration keys that are like
// them. Each parser throws Error for text that is not in its language.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "gateway/syntax/resources/stated_resources.h"
#include "schema/job.h"

namespace ferry::syntax {

inline constexpr std::uint32_t kMaxGpus = 1000;  // On one host.

// `-gpu -` or `-gpu "num=2/task:mode=shared"`.
StatedGpu parseGpu(std::string_view text, const Dialect& dialect);

// The two halves of `2/task`.
void setGpuCount(std::string_view count, std::optional<std::string_view> method, StatedGpu& gpu);

// `-m "a b+2 c! d@west others"`. A cluster's name alone comes back as a host's.
std::vector<HostChoice> parseHosts(std::string_view text);

struct MemoryLimit {
  std::uint64_t bytes = 0;
  bool hard = false;
};

// `-M n[unit][!]`, rounded up to a whole unit of the dialect.
MemoryLimit parseMemoryLimit(std::string_view text, const Dialect& dialect);

// `-f "local > [remote]"`.
FileCopy parseFileCopy(std::string_view text);

// RESRSV_LIMIT: `[mem=30,100] [swp=200]`.
std::vector<UsageRange> parseUsageRanges(std::string_view text, const Dialect& dialect);

// Of all a job's -R options together.
void checkRequirementBounds(std::span<const std::string> texts);

}  // namespace ferry::syntax
