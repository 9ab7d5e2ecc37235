// How `bsub FILE argument ...` reaches the runner.
#pragma once

#include <string_view>

namespace ferry {

// An entry of the submitted environment, which the job never sees. It holds the path of the file
// that the job's script is a copy of. JobDetails::command starts with that path, and goes on with
// shell text.
inline constexpr std::string_view kScriptFileVariable = "FERRY_SCRIPT_FILE";

}  // namespace ferry
