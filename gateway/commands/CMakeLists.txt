ferry_library(commands ferry_syntax ferry_config ferry_platform)
set_source_files_properties(lsf_commands.cpp PROPERTIES
                            COMPILE_DEFINITIONS FERRY_VERSION="${PROJECT_VERSION}")

add_executable(ferry main.cpp)
target_link_libraries(ferry PRIVATE ferry_commands)
ferry_start_quickly(ferry)

foreach(name badmin bclusters bhist bjobs bkill blimits bpeek bqueues brequeue bresume bstop bsub
             bugroup busers lsclusters lsid)
  add_custom_command(TARGET ferry POST_BUILD COMMAND ln -sf ferry $<TARGET_FILE_DIR:ferry>/${name})
endforeach()
