// Reads one key and its value, whatever their table. For this folder's sources only.
#pragma once

#include <string>
#include <string_view>

#include "schema/wire/json.h"

namespace ferry {

// Empty if the value decodes and belongs under that key.
std::string whyUnreadable(std::string_view key, std::string_view value);

// `job 12`, `content 00f3...`: as much as the key alone says.
std::string describeKey(std::string_view key);

// One JSON object, for an unreadable record too.
std::string recordToJson(std::string_view key, std::string_view value, Commands commands);

}  // namespace ferry
