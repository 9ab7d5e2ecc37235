#include "gateway/client/local_time.h"

#include <chrono>
#include <ctime>

#include "platform/host.h"

namespace ferry {

WallTime nextLocalTime(const syntax::TimePattern& pattern) {
  return nextLocalTimeFrom(pattern, wallNow());
}

WallTime nextLocalTimeFrom(const syntax::TimePattern& pattern, WallTime from) {
  const std::time_t now = std::chrono::floor<Seconds>(from.time_since_epoch()).count();
  std::tm fields{};
  ::localtime_r(&now, &fields);
  const std::chrono::local_seconds localNow(Seconds(now + fields.tm_gmtoff));
  const std::time_t wanted = syntax::nextTime(pattern, localNow).time_since_epoch().count();
  // mktime() converts it back, since the offset from UTC may have changed by then.
  ::gmtime_r(&wanted, &fields);
  fields.tm_isdst = -1;
  return WallTime(Seconds(std::mktime(&fields)));
}

}  // namespace ferry
