// The first process inside a job's container. It is the runner's own program, which needs nothing
// of the image.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace ferry {

inline constexpr std::string_view kRunnerInContainer = "/.ferry-runner";
// For `ferry-runner --init FILE UID GID`, where the file holds a JobCommand.
inline constexpr std::string_view kInitArgument = "--init";
// It is set for the processes inside.
inline constexpr std::string_view kInContainerVariable = "FERRY_IN_CONTAINER";

// Runs the command as that user, and returns its exit code. Throws std::exception.
int runAsContainerInit(std::span<const std::string> arguments);

}  // namespace ferry
