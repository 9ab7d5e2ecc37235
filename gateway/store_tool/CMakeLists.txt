add_executable(ferry-store main.cpp)
target_link_libraries(ferry-store PRIVATE ferry_daemon ferry_storage ferry_commands)
