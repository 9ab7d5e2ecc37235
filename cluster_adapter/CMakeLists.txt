ferry_library(cluster_adapter ferry_platform)
target_sources(ferry_cluster_adapter PRIVATE local/local_adapter.cpp)

add_subdirectory(runner)
