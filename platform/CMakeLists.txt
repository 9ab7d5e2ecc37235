ferry_library(platform ferry_schema)
