ferry_tests(syntax_test ferry_syntax)
target_compile_definitions(syntax_test PRIVATE FERRY_DOCS="${PROJECT_SOURCE_DIR}/docs")
