ferry_library(config ferry_syntax ferry_backends)
# ferry-quick is linked statically, where the C library's lookups of users must not be pulled in.
set_source_files_properties(name_service.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
