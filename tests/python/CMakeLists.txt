# The folder `slow` is the stage `python` of deploy/check.
file(GLOB files CONFIGURE_DEPENDS quick/test_*.py)
foreach(file ${files})
  cmake_path(GET file STEM name)
  add_test(NAME Python.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run quick.${name})
  set_tests_properties(Python.${name} PROPERTIES TIMEOUT 300 LABELS python
                       ENVIRONMENT FERRY_PROGRAMS=${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
endforeach()
