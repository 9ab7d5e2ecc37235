# Only a build with -fsanitize=fuzzer-no-link can link this; see deploy/check. It is declared in
# every build, so that the linter sees it.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(ferry_fuzz EXCLUDE_FROM_ALL ${sources} ../simulation/memory_store.cpp)
target_link_libraries(ferry_fuzz PRIVATE ferry_core ferry_config ferry_syntax ferry_runner ferry_web)
target_link_options(ferry_fuzz PRIVATE -fsanitize=fuzzer)
set_target_properties(ferry_fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
