// The words of `bjobs -l` for a job's warning signal and process limits.
#pragma once

#include <string>

#include "schema/run_setup.h"

namespace ferry {

// `, Warning Action <USR1>, Warning Time <2 min>`, or nothing if no warning will be sent.
std::string warningText(const WarningSignal& warning);

// `8 M`, `100` or `unlimited`.
std::string processLimitText(const ProcessLimit& limit);

}  // namespace ferry
