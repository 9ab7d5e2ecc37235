# A sanitized archive links only into a program that is built with the same flags.
add_test(NAME Package.TheExampleBuildsAndRuns
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/installed-example ${PROJECT_BINARY_DIR}
                 -G ${CMAKE_GENERATOR} -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}
                 "-DCMAKE_CXX_FLAGS=${CMAKE_CXX_FLAGS} -Wall -Wextra -Wpedantic -Werror"
                 "-DCMAKE_EXE_LINKER_FLAGS=${CMAKE_EXE_LINKER_FLAGS}")
set_tests_properties(Package.TheExampleBuildsAndRuns PROPERTIES TIMEOUT 300)
add_test(NAME Package.TheManualsLinksResolve
         COMMAND /usr/bin/python3 ${CMAKE_CURRENT_SOURCE_DIR}/manual_links.py ${PROJECT_SOURCE_DIR}
                 ${PROJECT_BINARY_DIR})
