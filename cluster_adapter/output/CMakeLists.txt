ferry_library(output ferry_spool)
