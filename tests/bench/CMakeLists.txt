add_executable(ferry_bench main.cpp)
target_link_libraries(ferry_bench PRIVATE ferry_test_support ferry_commands)
set_target_properties(ferry_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
add_test(NAME Benchmark.Works COMMAND ferry_bench --tiny)
