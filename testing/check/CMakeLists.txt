add_executable(rochpcg-ailing ${PROJECT_SOURCE_DIR}/src/main.c ailments.c steady_network.c)
target_link_libraries(rochpcg-ailing PRIVATE rochpcg_core rochpcg_gpu_emulated)
foreach(function backend_choose benchmark_run glob link_meter_measure noise_steady_loss solo_device_of supervisor_begin_apart)
    target_link_options(rochpcg-ailing PRIVATE LINKER:--wrap=${function})
endforeach()

add_suite(check_test SOURCES check_test.cpp epilog_test.cpp verdicts_test.cpp)
target_compile_definitions(check_test PRIVATE SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
add_dependencies(check_test rochpcg-ailing telemetry_stand_ins)

add_suite(real_hosts_test SOURCES real_hosts_test.cpp)
target_link_libraries(real_hosts_test PRIVATE test_cluster)
target_compile_definitions(real_hosts_test PRIVATE HEALTHY_CHECKS="${PROJECT_SOURCE_DIR}/benchmarks/healthy-checks.sh"
    CLUSTER_MPIEXEC="${MPIEXEC_EXECUTABLE}")
add_dependencies(real_hosts_test rochpcg-emulated telemetry_stand_ins)
set_tests_properties(real_hosts_test PROPERTIES RUN_SERIAL ON)

if(HPCG_MPI)
    # Without the sanitizers, since it is preloaded.
    add_library(mock_node MODULE mock_node.c)
    target_link_libraries(mock_node PRIVATE MPI::MPI_C)
    set_target_properties(mock_node PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
    target_compile_definitions(check_test PRIVATE MOCK_NODE="$<TARGET_FILE:mock_node>")
    add_dependencies(check_test mock_node)
endif()
