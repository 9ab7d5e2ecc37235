# The thread pool in its newer headers calls OpenSSL, which its own flags leave out.
pkg_check_modules(HTTPLIB REQUIRED IMPORTED_TARGET GLOBAL cpp-httplib libcrypto)
find_library(PROMETHEUS_LIBRARY prometheus-cpp-core REQUIRED)
ferry_library(web ferry_reports ferry_link ${PROMETHEUS_LIBRARY})
target_link_libraries(ferry_web PRIVATE PkgConfig::HTTPLIB)

# The page is part of the program, so the two cannot come from different releases.
foreach(file index.html status.css status.js)
  string(MAKE_C_IDENTIFIER ${file} variable)
  file(READ page/${file} ${variable})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/${file})
endforeach()
configure_file(page_files.cpp.in page_files.cpp @ONLY)
target_sources(ferry_web PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/page_files.cpp)
