// Keeps RocksDB from hanging on a damaged log. Only storage's own sources use it.
#pragma once

#include <rocksdb/env.h>

namespace ferry::database {

// RocksDB 9 loops for ever on a record of a log or a manifest if damage has turned its type into
// that of a recycled log. Ferry recycles no logs, so this environment gives every such record an
// invalid type, and the record then fails its checksum like any other damage. No file is changed.
rocksdb::Env* guardedEnv();

}  // namespace ferry::database
