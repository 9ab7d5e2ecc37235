// Shows a person who waits for a job at a terminal how its files are getting on.
#pragma once

#include "gateway/commands/session.h"
#include "gateway/reports/progress.h"

namespace ferry {

// With `withResults`, it also shows the files that come back.
ProgressLine showCopyProgress(Client::Options options, JobId job, bool withResults);

}  // namespace ferry
