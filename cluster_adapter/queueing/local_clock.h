// Times as a back end's commands read them, in the gateway's own zone.
#pragma once

#include <ctime>

#include "schema/types.h"

namespace ferry {

inline std::tm localFields(WallTime time) {
  const std::time_t seconds = std::chrono::floor<Seconds>(time.time_since_epoch()).count();
  std::tm fields{};
  ::localtime_r(&seconds, &fields);
  fields.tm_year += 1900;  // Unlike in a plain std::tm, the year is in full and January is 1.
  ++fields.tm_mon;
  return fields;
}

}  // namespace ferry
