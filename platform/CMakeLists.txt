find_library(SODIUM_ARCHIVE libsodium.a REQUIRED)
ferry_library(platform ${SODIUM_ARCHIVE} Threads::Threads)
find_package(nlohmann_json REQUIRED)
target_link_libraries(ferry_platform PRIVATE nlohmann_json::nlohmann_json)
set_source_files_properties(version.cpp PROPERTIES
                            COMPILE_DEFINITIONS FERRY_VERSION="${PROJECT_VERSION}")
