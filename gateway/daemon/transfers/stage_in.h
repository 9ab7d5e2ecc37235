// The task that brings an attempt's inputs to its executor.
#pragma once

#include "gateway/daemon/transfers/transfer_task.h"

namespace ferry {

// What a Staging that only caches leaves for the one that follows it.
struct StagedInputs {
  std::optional<std::vector<Piece>>
      left;  // The pieces that are still to be made, once that is known.
  std::map<std::pair<Part, std::uint32_t>, CachedPiece> cached;
};

std::unique_ptr<TransferTask> makeStageIn(TransferTask::Parts parts, Staging staging,
                                          std::shared_ptr<StagedInputs> inputs);

}  // namespace ferry
