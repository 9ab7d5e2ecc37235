// Completes a page of a job listing, which the core begins with the jobs that it has in memory.
#pragma once

#include "gateway/core/turn.h"
#include "storage/store.h"

namespace ferry {

// Adds ended jobs and details from the store, and removes what the caller may not see. It reads the
// disk, so call it on a worker thread. Throws StoreError.
JobPage completePage(PageDraft draft, const Store& store);

}  // namespace ferry
