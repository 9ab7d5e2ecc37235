#pragma once

#include "gateway/core/turn.h"
#include "storage/store.h"

namespace ferry {

// Adds ended jobs and details from the store, and takes out what the caller may not see. It reads
// the disk, so it runs off the loop. Throws StoreError.
JobPage completePage(PageDraft draft, const Store& store);

}  // namespace ferry
