foreach(folder base trace machine comm supervisor problem backend solver results judge profile probes render job check cli)
    add_subdirectory(${folder})
endforeach()

include(GNUInstallDirs)
add_executable(rochpcg main.c)
target_link_libraries(rochpcg PRIVATE rochpcg_core rochpcg_gpu)
set_target_properties(rochpcg PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS rochpcg)
