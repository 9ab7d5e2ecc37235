find_program(CAPNP capnp REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_library(CAPNP_ARCHIVE libcapnp.a REQUIRED)
find_library(KJ_ARCHIVE libkj.a REQUIRED)

# The Cap'n Proto schema and the codec are derived from the structs.
set(generated_dir ${PROJECT_BINARY_DIR}/generated)
set(wire ${generated_dir}/schema/wire)
file(MAKE_DIRECTORY ${wire})
file(GLOB headers CONFIGURE_DEPENDS *.h)
add_custom_command(
  OUTPUT ${wire}/wire.capnp ${wire}/wire_codec.cpp
  COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/wire/generate.py ${wire}
  DEPENDS wire/generate.py wire/frozen.txt wire/messages.h ${headers}
          ${PROJECT_SOURCE_DIR}/platform/files/folder_identity.h)
add_custom_command(
  OUTPUT ${wire}/wire.capnp.c++ ${wire}/wire.capnp.h
  COMMAND ${CAPNP} compile -oc++ wire.capnp
  DEPENDS ${wire}/wire.capnp
  WORKING_DIRECTORY ${wire})
add_custom_target(ferry_generated DEPENDS ${wire}/wire.capnp.h)

ferry_library(schema ferry_platform ${CAPNP_ARCHIVE} ${KJ_ARCHIVE})
target_sources(ferry_schema PRIVATE ${wire}/wire.capnp.c++ ${wire}/wire_codec.cpp)
target_include_directories(ferry_schema SYSTEM PRIVATE ${generated_dir})
add_dependencies(ferry_schema ferry_generated)
