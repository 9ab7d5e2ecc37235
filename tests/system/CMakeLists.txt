ferry_tests(system_test ferry_test_support ferry_commands ferry_link)
add_dependencies(system_test ferry ferryd ferry-runner)
target_link_libraries(system_test PRIVATE ferry_storage)
add_dependencies(system_test ferry-store)
target_compile_definitions(system_test PRIVATE FERRY_CXX_FLAGS="${CMAKE_CXX_FLAGS}")
set_source_files_properties(failures/store_test.cpp PROPERTIES COMPILE_DEFINITIONS
                            FERRY_FIXTURES="${PROJECT_SOURCE_DIR}/tests/fixtures")
set_source_files_properties(commands/guides_test.cpp PROPERTIES COMPILE_DEFINITIONS
                            FERRY_SOURCE="${PROJECT_SOURCE_DIR}")

add_subdirectory(wrong_clock)
add_subdirectory(slow_names)
add_dependencies(system_test wrong_clock slow_names)
