ferry_library(platform ferry_schema)
set_source_files_properties(version.cpp PROPERTIES
                            COMPILE_DEFINITIONS FERRY_VERSION="${PROJECT_VERSION}")
