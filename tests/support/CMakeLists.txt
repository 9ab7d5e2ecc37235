ferry_library(test_support ferry_commands)
set_source_files_properties(slurm_sandbox.cpp PROPERTIES COMPILE_DEFINITIONS
                            FERRY_SLURM_SANDBOX="${PROJECT_SOURCE_DIR}/deploy/slurm-sandbox")
set_source_files_properties(gridengine_sandbox.cpp PROPERTIES COMPILE_DEFINITIONS
                            FERRY_GRIDENGINE_SANDBOX="${PROJECT_SOURCE_DIR}/deploy/gridengine-sandbox")
set_source_files_properties(scripted_lsf.cpp PROPERTIES COMPILE_DEFINITIONS
                            FERRY_SCRIPTED_LSF="${CMAKE_CURRENT_SOURCE_DIR}/scripted_lsf")
