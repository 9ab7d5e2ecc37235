# How every folder's target is built.

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

find_program(CCACHE ccache)
if(CCACHE)
  # With paths made relative, checkouts in different folders share one cache.
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${CCACHE})
endif()

# Members left out of a designated initialiser take their defaults, which is what is meant.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror
                    -Wno-missing-field-initializers -ffunction-sections -fdata-sections)
if(CMAKE_UNITY_BUILD)
  # It would take each source for a header.
  add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
endif()
add_link_options(-Wl,--gc-sections -Wl,--as-needed)
include_directories(${PROJECT_SOURCE_DIR})

add_library(tsan_defaults OBJECT EXCLUDE_FROM_ALL ${CMAKE_CURRENT_LIST_DIR}/tsan_defaults.cpp)
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=thread")
  link_libraries(tsan_defaults)
  add_link_options(-Wl,--wrap=zmq_send,--wrap=zmq_msg_recv)
endif()

# ferry_sources(VARIABLE): the sources in and below this folder, except each main.cpp and those of
# folders that have a CMakeLists.txt of their own.
function(ferry_sources variable)
  file(GLOB found CONFIGURE_DEPENDS *.cpp */*.cpp)
  list(FILTER found EXCLUDE REGEX "/main\\.cpp$")
  set(${variable} "")
  foreach(source ${found})
    cmake_path(GET source PARENT_PATH folder)
    if(folder STREQUAL CMAKE_CURRENT_SOURCE_DIR OR NOT EXISTS ${folder}/CMakeLists.txt)
      list(APPEND ${variable} ${source})
    endif()
  endforeach()
  return(PROPAGATE ${variable})
endfunction()

# ferry_library(NAME [DEPENDENCY...]): this folder's sources as ferry_NAME.
function(ferry_library name)
  ferry_sources(sources)
  add_library(ferry_${name} STATIC ${sources})
  target_link_libraries(ferry_${name} PUBLIC ${ARGN})
endfunction()

# For programs that start thousands of times: loading libstdc++ would double their start-up.
function(ferry_start_quickly target)
  target_link_options(${target} PRIVATE -static-libstdc++ -static-libgcc)
endfunction()

# The sanitizers cannot be linked that way.
function(ferry_link_statically target)
  if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
    target_link_options(${target} PRIVATE -static)
  endif()
endfunction()

# ferry_tests(NAME [DEPENDENCY...]): this folder's sources as one GoogleTest program.
function(ferry_tests name)
  ferry_sources(sources)
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE ${ARGN} GTest::gmock GTest::gtest_main)
  # Tests take longer to optimise than to run.
  target_compile_options(${name} PRIVATE -O0)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                       PROPERTIES TIMEOUT 300 LABELS ${name})
endfunction()
