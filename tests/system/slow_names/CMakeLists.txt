add_library(slow_names MODULE slow_names.cpp)
target_compile_options(slow_names PRIVATE -fno-sanitize=all)
set_target_properties(slow_names PROPERTIES LIBRARY_OUTPUT_DIRECTORY
                                            ${PROJECT_BINARY_DIR}/tests/bin)
