find_library(ROCKSDB_LIBRARY rocksdb REQUIRED)
ferry_library(storage ferry_platform ${ROCKSDB_LIBRARY})
