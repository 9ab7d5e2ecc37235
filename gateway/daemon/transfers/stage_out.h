// The task that brings an ended attempt's output and results to its origin.
#pragma once

#include "gateway/daemon/transfers/transfer_task.h"

namespace ferry {

std::unique_ptr<TransferTask> makeStageOut(TransferTask::Parts parts, Collection collection);

}  // namespace ferry
