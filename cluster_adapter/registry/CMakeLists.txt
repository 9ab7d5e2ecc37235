ferry_library(backends ferry_schema)
file(GLOB traits CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/cluster_adapter/*/traits.cpp)
target_sources(ferry_backends PRIVATE ${traits})
