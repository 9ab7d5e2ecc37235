// The blocks of limits and thresholds that the long forms of several commands share.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "gateway/reports/field_listing.h"
#include "schema/resources.h"
#include "schema/run_setup.h"

namespace ferry {

// `60.0 min`, or an empty text for no limit.
std::string minutesLimit(Seconds limit);
ShownSize memoryLimitOf(const RunLimits& limits);
// The first is for a resource that is counted, and the second for a size.
std::string countLimitOf(std::span<const ProcessLimit> limits, ProcessResource resource);
ShownSize sizeLimitOf(std::span<const ProcessLimit> limits, ProcessResource resource);

// Each block is a row of names above a row of values, and a blank line lies between the blocks. The
// text is empty if there is no limit.
std::string limitBlocks(const RunLimits& limits, std::span<const ProcessLimit> processLimits);

// Ferry has no load thresholds, but programs that read a long form look for this table.
inline constexpr std::string_view kLoadThresholds =
    "           r15s   r1m  r15m   ut      pg    io   ls    it    tmp    swp    mem\n"
    " loadSched   -     -     -     -       -     -    -     -     -      -      -\n"
    " loadStop    -     -     -     -       -     -    -     -     -      -      -\n";

}  // namespace ferry
