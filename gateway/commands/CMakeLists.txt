ferry_library(commands ferry_syntax ferry_config ferry_policy ferry_platform)
set_source_files_properties(lsf_commands.cpp PROPERTIES
                            COMPILE_DEFINITIONS FERRY_VERSION="${PROJECT_VERSION}")

add_executable(ferry main.cpp)
target_link_libraries(ferry PRIVATE ferry_commands)
ferry_start_quickly(ferry)
configure_file(${PROJECT_SOURCE_DIR}/deploy/slurm-sandbox
               ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/ferry-slurm-sandbox COPYONLY)

foreach(name badmin bclusters bhist bhosts bjobs bkill blimits bpeek bqueues brequeue bresume bstop
<<<<<<< HEAD
             bsub bugroup busers bwait lsclusters lshosts lsid)
=======
             bsub bugroup busers lsclusters lshosts lsid bacct bapp bparams lsadmin)
>>>>>>> 3b22805 (Add bacct, bapp, bparams and lsadmin showconf)
  add_custom_command(TARGET ferry POST_BUILD COMMAND ln -sf ferry $<TARGET_FILE_DIR:ferry>/${name})
endforeach()
