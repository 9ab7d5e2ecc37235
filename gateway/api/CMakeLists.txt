ferry_library(api ferry_client ferry_documents)

add_executable(ferry-api main.cpp)
target_link_libraries(ferry-api PRIVATE ferry_api)
