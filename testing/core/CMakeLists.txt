add_executable(rochpcg-faulty ${PROJECT_SOURCE_DIR}/src/main.c faulty_backend.c)
target_link_libraries(rochpcg-faulty PRIVATE rochpcg_core rochpcg_gpu_emulated)
target_link_options(rochpcg-faulty PRIVATE LINKER:--wrap=cpu_backend)

add_executable(huge_job_on_ranks huge_job_on_ranks.cpp)
target_link_libraries(huge_job_on_ranks PRIVATE test_main_on_ranks test_support)
target_precompile_headers(huge_job_on_ranks REUSE_FROM test_support)

add_library(far_memory OBJECT far_memory.c)
target_include_directories(far_memory PRIVATE ${PROJECT_SOURCE_DIR}/testing)
target_link_libraries(far_memory PRIVATE rochpcg_settings)
target_link_options(far_memory INTERFACE LINKER:--wrap=mmap,--wrap=memory_allocate)

add_suite(core_test SOURCES bandwidth_test.cpp global_rows_test.cpp large_box_test.cpp problem_test.cpp runs_test.cpp)
target_link_libraries(core_test PRIVATE far_memory)
add_dependencies(core_test huge_job_on_ranks rochpcg-emulated rochpcg-faulty)
set_tests_properties(core_test PROPERTIES COST 100) # the longest, so it starts first

add_suite(transports_test SOURCES transports_test.cpp)
add_dependencies(transports_test rochpcg-emulated)
set_tests_properties(transports_test PROPERTIES COST 90)

if(HPCG_MPI)
    add_executable(nccl_misuse nccl_misuse.c)
    target_link_libraries(nccl_misuse PRIVATE hip_emulator rochpcg_settings rochpcg_dependencies)
    add_dependencies(transports_test nccl_misuse)
endif()

add_suite(rank_order_test SOURCES rank_order_test.cpp)
target_link_libraries(rank_order_test PRIVATE test_cluster)
add_dependencies(rank_order_test rochpcg-emulated)
