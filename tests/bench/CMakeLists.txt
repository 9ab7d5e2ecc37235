add_subdirectory(idle_runner)
add_subdirectory(scripted_slurm)
ferry_library(bench_parts ferry_test_support ferry_commands ferry_simulation ferry_storage
              ferry_scripted_slurm_parts ferry_spool)
target_compile_definitions(ferry_bench_parts PRIVATE
                           FERRY_IDLE_RUNNER="${PROJECT_BINARY_DIR}/tests/bin/ferry_idle_runner")
set_source_files_properties(slurm_federation.cpp PROPERTIES COMPILE_DEFINITIONS
                            FERRY_SLURM_FEDERATION="${CMAKE_CURRENT_SOURCE_DIR}/slurm-federation")

add_executable(ferry_bench main.cpp)
target_link_libraries(ferry_bench PRIVATE ferry_bench_parts)
set_target_properties(ferry_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
add_dependencies(ferry_bench ferry ferryd ferry-runner ferry_idle_runner ferry_scripted_slurm)
foreach(suite basic files workspaces api versus site soak wide far slow simulated)
  add_test(NAME Benchmark.Works.${suite} COMMAND ferry_bench --tiny ${suite})
  set_tests_properties(Benchmark.Works.${suite} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300)
endforeach()
