ferry_library(cluster_adapter ferry_platform)
file(GLOB adapters CONFIGURE_DEPENDS local/*.cpp lsf/*.cpp slurm/*.cpp)
target_sources(ferry_cluster_adapter PRIVATE ${adapters})

add_subdirectory(runner)
