# Needs the clients, so it is no part of ctest: `deploy/check --only clients` builds and runs it.
add_executable(ferry_clients EXCLUDE_FROM_ALL real_clients_test.cpp workspace_clients_test.cpp
               ../system/support/federation.cpp ../system/support/slurm_federation.cpp)
target_link_libraries(ferry_clients PRIVATE ferry_test_support ferry_commands GTest::gmock
                                            GTest::gtest_main)
target_compile_options(ferry_clients PRIVATE -O0)
target_compile_definitions(ferry_clients PRIVATE
                           FERRY_CXX_FLAGS="${CMAKE_CXX_FLAGS}"
                           FERRY_WORKFLOWS="${CMAKE_CURRENT_SOURCE_DIR}/workflows")
set_target_properties(ferry_clients PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
add_dependencies(ferry_clients ferry ferryd ferry-runner)
