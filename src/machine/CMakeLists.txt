target_sources(rochpcg_core PRIVATE bandwidth.c placement.c provenance.c rank_info.c system.c telemetry.c
    telemetry_amd.c telemetry_nvml.c telemetry_powercap.c topology.c)
target_link_libraries(rochpcg_core PRIVATE ${CMAKE_DL_LIBS})

# Runs in every build, but rewrites the header only when the commit has changed.
set(build_header ${CMAKE_CURRENT_BINARY_DIR}/generated/build_identity.h)
set(write_build_header ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DHEADER=${build_header}
    -DVERSION=${PROJECT_VERSION} "-DCOMPILER=${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION}"
    -P ${CMAKE_CURRENT_SOURCE_DIR}/BuildIdentity.cmake)
execute_process(COMMAND ${write_build_header})
add_custom_target(build_identity COMMAND ${write_build_header} BYPRODUCTS ${build_header} VERBATIM)
add_dependencies(rochpcg_core build_identity)
set_source_files_properties(provenance.c TARGET_DIRECTORY rochpcg_core
    PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR}/generated)
