ferry_tests(commands_test ferry_commands)
target_compile_definitions(commands_test PRIVATE FERRY_DOCS="${PROJECT_SOURCE_DIR}/docs")
