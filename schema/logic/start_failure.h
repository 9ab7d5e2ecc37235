// The exit code of a job whose command was never started.
#pragma once

#include <cstdint>

#include "schema/attempt.h"

namespace ferry {

// LSF uses 2 for a missing folder. Any other failure gets 127, as a shell gives for a command that
// it cannot find.
constexpr std::int32_t exitCodeBeforeStart(EndReason reason) {
  return reason == EndReason::CwdNotExist ? 2 : 127;
}

}  // namespace ferry
