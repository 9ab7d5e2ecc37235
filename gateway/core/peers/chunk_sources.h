// Decides what a peer may read here in chunks. A peer names only an attempt and a part of it, and
// never a path.
#pragma once

#include "gateway/core/core.h"
#include "gateway/core/executor/attempt_table.h"
#include "gateway/core/origin/job_table.h"

namespace ferry {

ChunkSource chunkSource(const Context& context, const Ledger& ledger, const JobTable& jobs,
                        const AttemptTable& attempts, const std::string& peer,
                        const ReadChunk& read);

}  // namespace ferry
