find_package(OpenSSL REQUIRED)
find_path(BEAST_INCLUDE_DIR boost/beast/http/parser.hpp REQUIRED)
find_library(PROMETHEUS_LIBRARY prometheus-cpp-core REQUIRED)
ferry_library(web ferry_api ferry_link ${PROMETHEUS_LIBRARY})
target_link_libraries(ferry_web PRIVATE OpenSSL::SSL)
target_include_directories(ferry_web SYSTEM PRIVATE ${BEAST_INCLUDE_DIR})
target_compile_definitions(ferry_web PRIVATE BOOST_ASIO_DISABLE_BOOST_DATE_TIME)
# ThreadSanitizer does not follow Asio's fences, and needs only the mutex that is also taken.
target_compile_options(ferry_web PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-tsan>)
# These two alone include Boost, which is slow to compile.
set_source_files_properties(http/connection.cpp http/server.cpp PROPERTIES UNITY_GROUP boost)
ferry_sources(others)
list(FILTER others EXCLUDE REGEX "/http/(connection|server)\\.cpp$")
set_source_files_properties(${others} PROPERTIES UNITY_GROUP others)
set_target_properties(ferry_web PROPERTIES UNITY_BUILD_MODE GROUP)

# The page is part of the program, so the two cannot come from different releases.
file(GLOB page_files CONFIGURE_DEPENDS page/*.html page/*.css page/*.js page/openapi.json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page_files})
set(entries "")
foreach(file ${page_files})
  cmake_path(GET file FILENAME name)
  file(READ ${file} text)
  string(APPEND entries "    {\"${name}\", R\"page_file(${text})page_file\"},\n")
endforeach()
configure_file(page_files.cpp.in page_files.cpp @ONLY)
target_sources(ferry_web PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/page_files.cpp)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/page_files.cpp PROPERTIES COMPILE_OPTIONS
                            -Wno-overlength-strings)
