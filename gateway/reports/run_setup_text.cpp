#include "gateway/reports/run_setup_text.h"

#include <fmt/core.h>

#include <chrono>

#include "gateway/reports/display.h"
#include "gateway/syntax/values.h"
#include "schema/logic/process_limits.h"

namespace ferry {

std::string warningText(const WarningSignal& warning) {
  if (!warning.isSet()) return "";
  return fmt::format(", Warning Action <{}>, Warning Time <{:g} min>",
                     syntax::signalName(warning.signal),
                     std::chrono::duration<double, std::ratio<60>>(*warning.lead).count());
}

std::string processLimitText(const ProcessLimit& limit) {
  if (limit.amount == kNoProcessLimit) return "unlimited";
  return namesOf(limit.resource).unit == BareUnit::Count ? std::to_string(limit.amount)
                                                         : shortMemorySize(limit.amount);
}

}  // namespace ferry
