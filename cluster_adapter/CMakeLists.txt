ferry_library(cluster_adapter ferry_schema)
find_package(nlohmann_json REQUIRED)
target_link_libraries(ferry_cluster_adapter PRIVATE nlohmann_json::nlohmann_json)

foreach(folder spool output runner)
  add_subdirectory(${folder})
endforeach()
