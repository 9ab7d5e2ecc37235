ferry_library(commands ferry_client ferry_documents)
# Some of the administrator's commands look up users, which the static ferry-quick must not link.
ferry_sources(sources)
set_source_files_properties(${sources} PROPERTIES UNITY_GROUP users)
list(FILTER sources INCLUDE REGEX "/commands/(admin/|demo/|doctor/|(slurm/slurm_)?command_list)")
set_source_files_properties(${sources} PROPERTIES UNITY_GROUP admins)
set_target_properties(ferry_commands PROPERTIES UNITY_BUILD_MODE GROUP)

add_executable(ferry main.cpp)
target_link_libraries(ferry PRIVATE ferry_commands)
ferry_start_quickly(ferry)
add_dependencies(ferry ferry-relay ferry-quick)
configure_file(${PROJECT_SOURCE_DIR}/deploy/slurm-sandbox
               ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/ferry-slurm-sandbox COPYONLY)

foreach(name bacct bapp bbot bmod bparams bswitch btop lsadmin bconf brsvadd brsvdel brsvmod brsvs
             badmin bclusters bhist bhosts bkill blimits bpeek bqueues brequeue bresume bstop
             bgadd bgdel bgmod bjgroup bmgroup
             bugroup busers bwait lsclusters lshosts lsid lsload)
  add_custom_command(TARGET ferry POST_BUILD COMMAND ln -sf ferry $<TARGET_FILE_DIR:ferry>/${name})
endforeach()

add_executable(ferry-quick quick/main.cpp)
target_link_libraries(ferry-quick PRIVATE ferry_commands)
ferry_link_statically(ferry-quick)
foreach(name bjobs bsub)
  add_custom_command(TARGET ferry-quick POST_BUILD
                     COMMAND ln -sf ferry-quick $<TARGET_FILE_DIR:ferry-quick>/${name})
endforeach()

# Slurm's names are in a folder of their own; see platform/slurm_folder.h. The links are made twice,
# since the programs' folder has another name once it is installed.
function(ferry_slurm_names program)
  foreach(built ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${PROJECT_BINARY_DIR}/deploy/links/ferry)
    cmake_path(GET built FILENAME folder)
    file(MAKE_DIRECTORY ${built}-slurm)
    foreach(name ${ARGN})
      file(CREATE_LINK ../${folder}/${program} ${built}-slurm/${name} SYMBOLIC)
    endforeach()
  endforeach()
endfunction()
ferry_slurm_names(ferry sacct sacctmgr scancel scontrol sinfo srun sshare)
ferry_slurm_names(ferry-quick sbatch squeue)
