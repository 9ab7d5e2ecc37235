ferry_library(runner ferry_output ferry_cache)
file(GLOB nodes CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/cluster_adapter/*/node/*.cpp)
target_sources(ferry_runner PRIVATE ${nodes})

add_executable(ferry-runner main.cpp)
target_link_libraries(ferry-runner PRIVATE ferry_runner)
# One file that runs on any compute node.
ferry_link_statically(ferry-runner)
add_custom_command(TARGET ferry-runner POST_BUILD
                   COMMAND ln -sf ferry-runner $<TARGET_FILE_DIR:ferry-runner>/blaunch)

add_executable(ferry-look look/main.cpp)
target_link_libraries(ferry-look PRIVATE ferry_runner)
