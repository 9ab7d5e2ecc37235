// The agent: the process that the back end's launcher starts on each host of a `blaunch`, to run
// that host's tasks.
#pragma once

#include <string>
#include <string_view>

namespace ferry {

// The runner program's argument that makes it an agent.
inline constexpr std::string_view kAgentArgument = "--tasks";

// Runs this host's tasks of the order at `orderPath`, notes what they use, and stops and resumes
// them with the job. It ends what they leave behind. If `host` is empty, the back end's variable
// names it. Returns the highest exit code. Throws std::exception if they cannot be started.
int runAgent(const std::string& orderPath, std::string host);

}  // namespace ferry
