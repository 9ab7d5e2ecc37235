ferry_tests(system_test ferry_test_support ferry_commands ferry_link)
add_dependencies(system_test ferry ferryd ferry-runner)
target_link_libraries(system_test PRIVATE ferry_storage)
add_dependencies(system_test ferry-store)
set_source_files_properties(store_test.cpp PROPERTIES COMPILE_DEFINITIONS
                            FERRY_FIXTURES="${PROJECT_SOURCE_DIR}/tests/fixtures")
set_source_files_properties(guides_test.cpp PROPERTIES COMPILE_DEFINITIONS
                            FERRY_SOURCE="${PROJECT_SOURCE_DIR}")

add_library(wrong_clock MODULE wrong_clock/wrong_clock.cpp)
target_compile_options(wrong_clock PRIVATE -fno-sanitize=all)
set_target_properties(wrong_clock PROPERTIES LIBRARY_OUTPUT_DIRECTORY
                                             ${PROJECT_BINARY_DIR}/tests/bin)
add_dependencies(system_test wrong_clock)
