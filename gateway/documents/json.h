// What the JSON of the HTTP API and of `ferry --json` is built from. Each field is copied by name,
// so nothing private can slip in. A field may be added to a document, but never removed.
#pragma once

#include <nlohmann/json.hpp>

#include <string>
#include <string_view>

#include "platform/time.h"

namespace ferry {

using Json = nlohmann::json;

// The two readers differ only in these.
enum class Units : std::uint8_t {
  Api,     // Times in milliseconds since 1970, and a limit's memory in MiB.
  Report,  // Times in ISO 8601, and all memory in bytes.
};

// Bytes that are not UTF-8, and control characters, are escaped. An empty text is null.
Json textOrNull(std::string_view bytes);
Json timeOrNull(WallTime time, Units units);
double inSeconds(Millis time);

template <class Number>
Json nullIfZero(Number number) {
  return number == Number{} ? Json() : Json(number);
}

template <class Items, class ToJson>
Json listOf(const Items& items, ToJson toJson) {
  Json list = Json::array();
  for (const auto& item : items) list.push_back(toJson(item));
  return list;
}

// One line, with its newline.
std::string dumped(const Json& document);

}  // namespace ferry
