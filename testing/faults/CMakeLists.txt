add_executable(rochpcg-unlucky ${PROJECT_SOURCE_DIR}/src/main.c failing_calls.c mishaps.c)
target_link_libraries(rochpcg-unlucky PRIVATE rochpcg_core rochpcg_gpu_emulated)
foreach(function
        MPI_Abort MPI_Init_thread comm_sum exchange_start fsync network_measure output_file_finish
        phase_begin phase_notify posix_fallocate malloc posix_memalign
        hipEventCreate hipEventRecord hipEventSynchronize hipFree hipGraphLaunch hipHostMalloc
        hipMalloc hipMemcpyAsync hipMemsetAsync hipStreamEndCapture hipStreamSynchronize hipStreamWaitEvent)
    target_link_options(rochpcg-unlucky PRIVATE LINKER:--wrap=${function})
endforeach()


add_suite(faults_test SOURCES faults_test.cpp)
add_dependencies(faults_test rochpcg-unlucky)

add_suite(lost_hosts_test SOURCES lost_hosts_test.cpp)
target_link_libraries(lost_hosts_test PRIVATE test_cluster)
add_dependencies(lost_hosts_test rochpcg rochpcg-unlucky)
