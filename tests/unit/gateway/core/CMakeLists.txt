ferry_tests(core_test ferry_simulation ferry_storage)
target_compile_definitions(core_test PRIVATE FERRY_FIXTURES="${PROJECT_SOURCE_DIR}/tests/fixtures")
