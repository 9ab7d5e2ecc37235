ferry_library(core ferry_policy)
