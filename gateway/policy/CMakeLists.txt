ferry_library(policy ferry_syntax)
