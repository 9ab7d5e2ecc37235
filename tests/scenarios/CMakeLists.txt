ferry_tests(scenario_test ferry_simulation ferry_config)
target_compile_definitions(scenario_test PRIVATE SCENARIO_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
