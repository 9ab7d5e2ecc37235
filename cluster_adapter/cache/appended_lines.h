// Tells whether a job only added lines to a file, as jobs do to a log. Such changes by several jobs
// can all be applied. Failures throw std::system_error.
#pragma once

#include "cluster_adapter/cache/tree_listing.h"
#include "cluster_adapter/spool/files.h"

namespace ferry {

// Whether the file begins with what the path formerly held.
bool beginsAsBefore(const Fd& file, const FormerEntry& former, const Heartbeat& heartbeat);

// Whether the job's file is the former one, or nothing, followed by whole lines of text.
bool onlyAddsLines(const Fd& jobs, const FormerEntry& former, const Heartbeat& heartbeat);

enum class Writing : std::uint8_t { Unknown, Appends, Overwrites };

// Contents cannot show whether a file was appended to or written afresh. This guesses it from how
// the command names the file, or else from a name such as `run.log`.
Writing guessWriting(std::string_view path, std::string_view command);

// The command, followed by the text of the files that its first words name, as in `sh run.sh`.
std::string withItsScripts(std::string_view command, const std::string& workDir);

}  // namespace ferry
