// Shows encoded messages as JSON, under the names that frozen.txt gives their fields.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "platform/text.h"

namespace ferry {

// A JSON string if the bytes are UTF-8, else `{"hex":"..."}`. Control characters are escaped.
std::string bytesToJson(std::string_view bytes);

// Whether to show a job's command, and a name that was made from it.
enum class Commands : std::uint8_t { Hidden, Shown };

// One line, for a message that decode<T>() accepts.
template <class T>
std::string messageToJson(std::string_view bytes, Commands commands);

}  // namespace ferry
