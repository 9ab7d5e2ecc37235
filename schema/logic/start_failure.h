// The exit code of a job whose command was never reached.
#pragma once

#include <cstdint>

#include "schema/attempt.h"

namespace ferry {

// LSF's for a missing folder, and otherwise the shell's for a command that it cannot find.
constexpr std::int32_t exitCodeBeforeStart(EndReason reason) {
  return reason == EndReason::CwdNotExist ? 2 : 127;
}

}  // namespace ferry
