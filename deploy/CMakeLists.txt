# What `cmake --install` lays out. The components are `commands` and `gateway`; the library, in
# gateway/client, is `client`.
include(GNUInstallDirs)

# The programs find each other in their own folder, which also keeps the LSF names off the PATH.
set(programs ${CMAKE_INSTALL_LIBEXECDIR}/ferry)
set(documents ${CMAKE_INSTALL_DATADIR}/doc/ferry)
set(built ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})

install(TARGETS ferry ferry-quick ferry-relay ferry-runner DESTINATION ${programs} COMPONENT commands)
install(DIRECTORY ${built}/ DESTINATION ${programs} COMPONENT commands
        FILES_MATCHING REGEX "/(b|ls)[a-z]+$")
install(DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/links/ferry-slurm/ DESTINATION ${programs}-slurm
        COMPONENT commands)
install(TARGETS ferryd ferry-api ferry-store ferry-look DESTINATION ${programs} COMPONENT gateway)
install(PROGRAMS ${built}/ferry-slurm-sandbox DESTINATION ${programs} COMPONENT gateway)

function(install_link name component)
  file(RELATIVE_PATH target /${CMAKE_INSTALL_BINDIR} /${programs}/${name})
  file(CREATE_LINK ${target} ${CMAKE_CURRENT_BINARY_DIR}/${name} SYMBOLIC)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${name} TYPE BIN COMPONENT ${component})
endfunction()
install_link(ferry commands)
install_link(ferryd gateway)

set(manuals ${CMAKE_CURRENT_BINARY_DIR}/man)
add_custom_command(OUTPUT ${manuals}/man8/ferryd.8
                   COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/write-manuals ${built} ${manuals}
                   DEPENDS write-manuals ferry ferryd ferry-store ferry-runner)
add_custom_target(manuals ALL DEPENDS ${manuals}/man8/ferryd.8)
install(DIRECTORY ${manuals}/man1 TYPE MAN COMPONENT commands)
install(DIRECTORY ${manuals}/man8 TYPE MAN COMPONENT gateway)

install(FILES completion.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
        RENAME ferry COMPONENT commands)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ DESTINATION ${documents} COMPONENT commands)
install(DIRECTORY examples DESTINATION ${documents} COMPONENT gateway)
install(DIRECTORY monitoring DESTINATION ${CMAKE_INSTALL_DATADIR}/ferry COMPONENT gateway)

# The unit names the prefix, which `cmake --install --prefix` may choose only then.
install(CODE "
  get_filename_component(programs \"\${CMAKE_INSTALL_PREFIX}/${programs}\" ABSOLUTE)
  configure_file(\"${CMAKE_CURRENT_SOURCE_DIR}/ferryd.service.in\"
                 \"${CMAKE_CURRENT_BINARY_DIR}/ferryd.service\" @ONLY)" COMPONENT gateway)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/ferryd.service DESTINATION lib/systemd/system
        COMPONENT gateway)
