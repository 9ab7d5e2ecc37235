ferry_library(syntax ferry_schema)
