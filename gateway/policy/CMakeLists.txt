ferry_library(policy ferry_schema)
