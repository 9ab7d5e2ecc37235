add_executable(ferry_idle_runner main.cpp)
target_link_libraries(ferry_idle_runner PRIVATE ferry_spool)
set_target_properties(ferry_idle_runner PROPERTIES RUNTIME_OUTPUT_DIRECTORY
                      ${PROJECT_BINARY_DIR}/tests/bin)
ferry_link_statically(ferry_idle_runner)
