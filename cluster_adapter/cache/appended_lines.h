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

// Contents cannot show whether a new file was appended to or written afresh, nor whether equal
// lines are meant twice. Then this decides: the path has the word `log`, or the command appends to
// it.
bool isKnownAsLog(std::string_view path, std::string_view command);

}  // namespace ferry
