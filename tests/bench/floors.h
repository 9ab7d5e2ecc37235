// What the machine can do with no scheduler in the way.
#pragma once

#include <cstddef>

namespace ferry::bench {

// By `xargs -P 8`, each running `sh -c /bin/true`.
double shellsPerSecond(std::size_t shells);
// Records of 450 bytes, into a new RocksDB with its default options, in synced batches of 256.
double syncedRecordsPerSecond(std::size_t records);

}  // namespace ferry::bench
