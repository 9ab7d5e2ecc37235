// How the chaos run tells its gateways' file system what to do. It makes an empty file of one of
// these names in the gateway's configuration folder; the gateway removes the file and obeys, once.
#pragma once

#include <string_view>

namespace ferry::chaos::store_fault {

inline constexpr std::string_view kKillBeforeSync = "kill-before-sync";
inline constexpr std::string_view kKillDuringSync = "kill-during-sync";
inline constexpr std::string_view kKillAfterSync = "kill-after-sync";
inline constexpr std::string_view kFailWrite = "fail-write";
inline constexpr std::string_view kFailSync = "fail-sync";

}  // namespace ferry::chaos::store_fault
