find_library(ROCKSDB_LIBRARY rocksdb REQUIRED)
ferry_library(storage ferry_schema ${ROCKSDB_LIBRARY})
