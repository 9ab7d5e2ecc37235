find_library(ZMQ_LIBRARY zmq REQUIRED)
ferry_library(link ferry_platform ${ZMQ_LIBRARY})
