ferry_library(cluster_adapter ferry_platform)
file(GLOB adapters CONFIGURE_DEPENDS local/*.cpp lsf/*.cpp slurm/*.cpp)
target_sources(ferry_cluster_adapter PRIVATE ${adapters})
find_package(nlohmann_json REQUIRED)
target_link_libraries(ferry_cluster_adapter PRIVATE nlohmann_json::nlohmann_json)

add_subdirectory(runner)
