ferry_library(client ferry_config)

# What is installed is one archive, so that the folders behind it are no part of the promise.
add_library(ferry-client STATIC)
foreach(part client syntax config backends platform schema)
  target_sources(ferry-client PRIVATE $<TARGET_OBJECTS:ferry_${part}>)
endforeach()
set_target_properties(ferry-client PROPERTIES LINKER_LANGUAGE CXX)

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/Ferry)
configure_package_config_file(FerryConfig.cmake.in FerryConfig.cmake
                              INSTALL_DESTINATION ${package_dir}
                              PATH_VARS CMAKE_INSTALL_LIBDIR CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file(FerryConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(TARGETS ferry-client COMPONENT client)
install(DIRECTORY include/ TYPE INCLUDE COMPONENT client)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/FerryConfig.cmake
              ${CMAKE_CURRENT_BINARY_DIR}/FerryConfigVersion.cmake
        DESTINATION ${package_dir} COMPONENT client)

# Never built here. It is declared so that the linter sees it.
add_library(follow_job OBJECT EXCLUDE_FROM_ALL example/follow_job.cpp)
target_include_directories(follow_job PRIVATE include)
