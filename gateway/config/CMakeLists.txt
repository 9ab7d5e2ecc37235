ferry_library(config ferry_platform)
