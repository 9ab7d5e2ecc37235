cmake_minimum_required(VERSION 3.25)
project(Ferry VERSION 0.3.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
# Assertions guard invariants that jobs depend on, so they stay on in every build.
# Most code waits for the kernel or runs once, and compiles in two thirds of the time for size.
set(CMAKE_CXX_FLAGS_RELEASE "-Os")

include(CTest)
include(deploy/cmake/targets.cmake)

add_subdirectory(platform)
add_subdirectory(schema)
add_subdirectory(storage)
add_subdirectory(cluster_adapter)
foreach(folder syntax config policy core link client reports commands web daemon store_tool)
  add_subdirectory(gateway/${folder})
endforeach()
add_subdirectory(deploy)
# These set the rate of jobs and the time of a long listing.
foreach(library schema storage policy core reports)
  target_compile_options(ferry_${library} PRIVATE $<$<CONFIG:Release>:-O2>)
endforeach()
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
