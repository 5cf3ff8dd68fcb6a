add_suite(gpu_test SOURCES gpu_test.cpp layers_test.cpp schedules_test.cpp transport_test.cpp $<TARGET_OBJECTS:plain_loops> RANKS 1)
if(HPCG_MPI)
    foreach(ranks 2 8)
        add_suite_run(gpu_schedules_on_${ranks}_ranks
            ${MPIEXEC_EXECUTABLE} -n ${ranks} $<TARGET_FILE:gpu_test> --gtest_filter=EveryRank.*:EverySchedule.*:Transport.*)
    endforeach()
endif()
