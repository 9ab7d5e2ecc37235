#include "gateway/syntax/submit/csm_options.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "gateway/syntax/resources/resource_words.h"
#include "gateway/syntax/words.h"
#include "schema/bounds.h"

namespace ferry::syntax {
namespace {

// `gpumps` and `gpudefault` let several processes share a GPU, which they can do on any GPU that is
// in its default mode.
constexpr auto kTuningFlags =
    std::to_array<std::string_view>({"smt1", "smt2", "smt4", "smt8", "gpumps", "gpudefault",
                                     "maximizegpfs", "autonumaoff", "cpublink", "ipisolate"});

}  // namespace

std::uint32_t parseHostCount(std::string_view text) {
  const std::uint64_t hosts = parseNumber(trim(text), bounds::kTasks).value_or(0);
  if (hosts == 0) {
    throw Error(fmt::format("{}: Bad argument for option -nnodes, which takes 1 to {} hosts",
                            excerpt(text), bounds::kTasks));
  }
  return static_cast<std::uint32_t>(hosts);
}

AllocationFlags parseAllocationFlags(std::string_view text) {
  std::string words = lowerCase(text);
  std::ranges::replace(words, ',', ' ');
  AllocationFlags flags;
  for (std::string& flag : splitWords(words)) {
    if (!isResourceName(flag) || kindOf(mainName(flag)) != ResourceKind::OfSite)
      throw Error(fmt::format("{}: Bad flag for option -alloc_flags", excerpt(flag)));
    const bool tunes = std::ranges::find(kTuningFlags, flag) != kTuningFlags.end();
    (tunes ? flags.hints : flags.features).push_back(std::move(flag));
  }
  return flags;
}

}  // namespace ferry::syntax
