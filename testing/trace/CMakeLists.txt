add_executable(rochpcg-skewed-clocks ${PROJECT_SOURCE_DIR}/src/main.c skewed_clocks.c)
target_link_libraries(rochpcg-skewed-clocks PRIVATE rochpcg_core rochpcg_gpu_emulated)
target_link_options(rochpcg-skewed-clocks PRIVATE LINKER:--wrap=clock_gettime)

add_suite(trace_test SOURCES workflow_test.cpp $<$<BOOL:${OTF2_FOUND}>:read_back_test.cpp>)
add_dependencies(trace_test rochpcg-emulated rochpcg-skewed-clocks)
target_compile_definitions(trace_test PRIVATE HAS_OPENMP=$<BOOL:${HPCG_OPENMP}>)
