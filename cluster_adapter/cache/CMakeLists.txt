find_library(ZSTD_ARCHIVE libzstd.a REQUIRED)
find_library(XXHASH_ARCHIVE libxxhash.a REQUIRED)
ferry_library(cache ferry_spool ${ZSTD_ARCHIVE} ${XXHASH_ARCHIVE})
