add_executable(rochpcg-faulty ${PROJECT_SOURCE_DIR}/src/main.c faulty_backend.c)
target_link_libraries(rochpcg-faulty PRIVATE rochpcg_core rochpcg_gpu_emulated)
target_link_options(rochpcg-faulty PRIVATE LINKER:--wrap=cpu_backend)

add_suite(core_test SOURCES problem_test.cpp runs_test.cpp)
add_dependencies(core_test rochpcg-emulated rochpcg-faulty)
set_tests_properties(core_test PROPERTIES COST 100) # the longest, so it starts first
