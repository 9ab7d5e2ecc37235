// Keeps RocksDB from hanging on a damaged log. For this folder's sources only.
#pragma once

#include <rocksdb/env.h>

namespace ferry::database {

// RocksDB 9 loops for ever on a record of a log or a manifest whose type has been damaged into one
// of those of a recycled log. Ferry recycles no logs. So this environment shows every such record
// with an invalid type, which fails its checksum like any other damage. It changes no file.
rocksdb::Env* guardedEnv();

}  // namespace ferry::database
