ferry_tests(config_tests ferry_commands)
target_compile_definitions(config_tests PRIVATE SAMPLE_SITE="${CMAKE_CURRENT_SOURCE_DIR}/site"
                           FERRY_DOCS="${PROJECT_SOURCE_DIR}/docs")
