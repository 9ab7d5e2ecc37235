find_library(SODIUM_ARCHIVE libsodium.a REQUIRED)
ferry_library(platform ${SODIUM_ARCHIVE} Threads::Threads)
set_source_files_properties(version.cpp PROPERTIES
                            COMPILE_DEFINITIONS FERRY_VERSION="${PROJECT_VERSION}")
