find_program(CAPNP capnp REQUIRED)
find_library(CAPNP_ARCHIVE libcapnp.a REQUIRED)
find_library(KJ_ARCHIVE libkj.a REQUIRED)
find_library(SODIUM_ARCHIVE libsodium.a REQUIRED)

# Generated code must match the library's version, so it is made at build time.
file(GLOB schemas CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/wire wire/*.capnp)
set(generated_dir ${PROJECT_BINARY_DIR}/generated)
list(TRANSFORM schemas PREPEND ${generated_dir}/schema/wire/ OUTPUT_VARIABLE generated)
list(TRANSFORM generated APPEND .c++ OUTPUT_VARIABLE generated_sources)
list(TRANSFORM generated APPEND .h OUTPUT_VARIABLE generated_headers)
list(TRANSFORM schemas PREPEND wire/ OUTPUT_VARIABLE schema_paths)
file(MAKE_DIRECTORY ${generated_dir}/schema/wire)
add_custom_command(
  OUTPUT ${generated_sources} ${generated_headers}
  COMMAND ${CAPNP} compile -oc++:${generated_dir}/schema/wire ${schemas}
  DEPENDS ${schema_paths}
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/wire)
add_custom_target(ferry_generated DEPENDS ${generated_headers})

ferry_library(schema ${CAPNP_ARCHIVE} ${KJ_ARCHIVE} ${SODIUM_ARCHIVE} Threads::Threads)
target_sources(ferry_schema PRIVATE ${generated_sources})
target_include_directories(ferry_schema SYSTEM PRIVATE ${generated_dir})
add_dependencies(ferry_schema ferry_generated)
