# A back end's traits.cpp is built in registry, and its folder node in runner.
ferry_sources(sources)
list(FILTER sources EXCLUDE REGEX "/traits\\.cpp$")
add_library(ferry_cluster_adapter STATIC ${sources})
find_package(nlohmann_json REQUIRED)
target_link_libraries(ferry_cluster_adapter PUBLIC ferry_backends
                      PRIVATE nlohmann_json::nlohmann_json)

foreach(folder registry spool cache output runner)
  add_subdirectory(${folder})
endforeach()
