find_library(ZMQ_LIBRARY zmq REQUIRED)
find_library(MUNGE_LIBRARY munge REQUIRED)
ferry_library(link ferry_schema ${ZMQ_LIBRARY} ${MUNGE_LIBRARY})

add_executable(ferry-relay relay/main.cpp)
target_link_libraries(ferry-relay PRIVATE ferry_link ferry_config)
