add_library(wrong_clock MODULE wrong_clock.cpp)
target_compile_options(wrong_clock PRIVATE -fno-sanitize=all)
set_target_properties(wrong_clock PROPERTIES LIBRARY_OUTPUT_DIRECTORY
                                             ${PROJECT_BINARY_DIR}/tests/bin)
