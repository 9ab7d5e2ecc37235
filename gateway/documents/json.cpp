#include "gateway/documents/json.h"

#include <fmt/core.h>

#include <array>
#include <ctime>

#include "platform/text.h"

namespace ferry {

Json textOrNull(std::string_view bytes) { return bytes.empty() ? Json() : Json(printable(bytes)); }

Json timeOrNull(WallTime time, Units units) {
  if (time == WallTime()) return {};
  if (units == Units::Api) return time.time_since_epoch().count();
  const auto whole = std::chrono::floor<Seconds>(time);
  const std::time_t seconds = whole.time_since_epoch().count();
  std::tm utc{};
  ::gmtime_r(&seconds, &utc);
  std::array<char, 32> text{};
  const std::size_t size = std::strftime(text.data(), text.size(), "%FT%T", &utc);
  return fmt::format("{}.{:03}Z", std::string_view(text.data(), size), (time - whole).count());
}

double inSeconds(Millis time) { return std::chrono::duration<double>(time).count(); }

std::string dumped(const Json& document) {
  return document.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace ferry
