// The names of WaitCount::reason that commands look for.
#pragma once

#include <string_view>

namespace ferry {

inline constexpr std::string_view kWaitForFiles = "files";
inline constexpr std::string_view kWaitForCredentials = "credentials";

}  // namespace ferry
