ferry_library(reports ferry_config ferry_policy)
# It looks up users, which the static ferry-quick must not link.
set_source_files_properties(mapping_check.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
