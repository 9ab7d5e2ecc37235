find_package(spdlog REQUIRED)
find_library(SYSTEMD_LIBRARY systemd REQUIRED)
ferry_library(daemon ferry_core ferry_config ferry_link ferry_storage ferry_output ferry_web
              spdlog::spdlog ${SYSTEMD_LIBRARY})

add_executable(ferryd main.cpp)
target_link_libraries(ferryd PRIVATE ferry_daemon)
add_dependencies(ferryd ferry-runner ferry-look ferry-api)
