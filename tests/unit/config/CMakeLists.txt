ferry_tests(config_tests ferry_config ferry_policy)
# The setup commands are tested here, without the rest of the commands.
target_sources(config_tests PRIVATE ${PROJECT_SOURCE_DIR}/gateway/commands/setup.cpp
                                    ${PROJECT_SOURCE_DIR}/gateway/commands/mapping_check.cpp)
target_compile_definitions(config_tests PRIVATE SAMPLE_SITE="${CMAKE_CURRENT_SOURCE_DIR}/site")
