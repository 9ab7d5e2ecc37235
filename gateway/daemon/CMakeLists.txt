find_package(spdlog REQUIRED)
ferry_library(daemon ferry_core ferry_config ferry_link ferry_storage ferry_runner
              spdlog::spdlog)

add_executable(ferryd main.cpp)
target_link_libraries(ferryd PRIVATE ferry_daemon)
target_compile_definitions(ferryd PRIVATE FERRY_VERSION="${PROJECT_VERSION}")
add_dependencies(ferryd ferry-runner ferry-look)

add_executable(ferry-look look/main.cpp)
target_link_libraries(ferry-look PRIVATE ferry_runner)

add_subdirectory(store_tool)
