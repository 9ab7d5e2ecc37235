ferry_library(chaos_parts ferry_test_support ferry_commands)

add_executable(ferry_chaos main.cpp)
target_link_libraries(ferry_chaos PRIVATE ferry_chaos_parts)
target_compile_options(ferry_chaos_parts PUBLIC -O0)

add_executable(ferry_chaos_gateway gateway/main.cpp)
target_link_libraries(ferry_chaos_gateway PRIVATE ferry_daemon)
# A gateway looks for the runner beside itself.
add_custom_command(TARGET ferry_chaos_gateway POST_BUILD
                   COMMAND ln -sf ../../bin/ferry-runner $<TARGET_FILE_DIR:ferry_chaos_gateway>)

set_target_properties(ferry_chaos ferry_chaos_gateway PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
add_dependencies(ferry_chaos ferry ferry_chaos_gateway ferry-runner)
add_test(NAME Chaos.HundredsOfRealJobsRunExactlyOnce COMMAND ferry_chaos --jobs 500 --faults 34)
