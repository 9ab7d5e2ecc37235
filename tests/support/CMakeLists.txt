ferry_library(test_support ferry_platform)
set_source_files_properties(slurm_sandbox.cpp PROPERTIES COMPILE_DEFINITIONS
                            FERRY_SLURM_SANDBOX="${PROJECT_SOURCE_DIR}/deploy/slurm-sandbox")
