ferry_library(commands ferry_client ferry_policy)
set_source_files_properties(lsf_commands.cpp PROPERTIES
                            COMPILE_DEFINITIONS FERRY_VERSION="${PROJECT_VERSION}")

add_executable(ferry main.cpp)
target_link_libraries(ferry PRIVATE ferry_commands)
ferry_start_quickly(ferry)
add_dependencies(ferry ferry-relay)
configure_file(${PROJECT_SOURCE_DIR}/deploy/slurm-sandbox
               ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/ferry-slurm-sandbox COPYONLY)

foreach(name bacct bapp bbot bmod bparams bswitch btop lsadmin bconf brsvadd brsvdel brsvmod brsvs
             badmin bclusters bhist bhosts bjobs bkill blimits bpeek bqueues brequeue bresume bstop
             bsub bugroup busers bwait lsclusters lshosts lsid)
  add_custom_command(TARGET ferry POST_BUILD COMMAND ln -sf ferry $<TARGET_FILE_DIR:ferry>/${name})
endforeach()
