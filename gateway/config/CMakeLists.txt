ferry_library(config ferry_syntax)
