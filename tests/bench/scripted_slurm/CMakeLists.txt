ferry_library(scripted_slurm_parts ferry_platform ferry_schema)

add_executable(ferry_scripted_slurm main.cpp)
target_link_libraries(ferry_scripted_slurm PRIVATE ferry_scripted_slurm_parts)
set_target_properties(ferry_scripted_slurm PROPERTIES RUNTIME_OUTPUT_DIRECTORY
                      ${PROJECT_BINARY_DIR}/tests/bin)
ferry_link_statically(ferry_scripted_slurm)
