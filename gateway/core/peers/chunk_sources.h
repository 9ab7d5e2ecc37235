// What a peer may read here. It names a job and a part, and never a path.
#pragma once

#include "gateway/core/core.h"
#include "gateway/core/executor/executor.h"
#include "gateway/core/origin/origin.h"

namespace ferry {

ChunkSource chunkSource(const Context& context, const Origin& origin, const Executor& executor,
                        const std::string& peer, const ReadChunk& read);

}  // namespace ferry
