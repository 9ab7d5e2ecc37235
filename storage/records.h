// Checks and describes one key and its value, of any table. Only storage's own sources use it.
#pragma once

#include <string>
#include <string_view>

#include "schema/wire/json.h"

namespace ferry {

// Returns an empty text if the value decodes and belongs under that key.
std::string whyUnreadable(std::string_view key, std::string_view value);

// Names a record by its key alone, as in `job 12` or `content 00f3...`.
std::string describeKey(std::string_view key);

// Returns one JSON object, even for an unreadable record.
std::string recordToJson(std::string_view key, std::string_view value, Commands commands);

}  // namespace ferry
