add_suite(network_test SOURCES network_test.cpp tables_test.cpp RANKS 1)
add_suite(link_survey_test SOURCES survey_test.cpp)
add_suite(net_command_test SOURCES command_test.cpp)
add_dependencies(net_command_test rochpcg-emulated)
add_suite(link_cluster_test SOURCES cluster_test.cpp)
target_link_libraries(link_cluster_test PRIVATE test_cluster)
add_dependencies(link_cluster_test rochpcg-emulated)
set_tests_properties(link_cluster_test PROPERTIES RUN_SERIAL ON) # It takes every core.

if(HPCG_MPI)
    # Without the sanitizers, since they are preloaded.
    foreach(library faulty_mpi watchful_mpi)
        add_library(${library} MODULE ${library}.c)
        target_compile_definitions(${library} PRIVATE _GNU_SOURCE)
        target_link_libraries(${library} PRIVATE MPI::MPI_C)
        add_dependencies(net_command_test ${library})
    endforeach()
    target_compile_definitions(net_command_test PRIVATE
        FAULTY_MPI="$<TARGET_FILE:faulty_mpi>" WATCHFUL_MPI="$<TARGET_FILE:watchful_mpi>")
    target_compile_definitions(link_survey_test PRIVATE FAULTY_MPI="$<TARGET_FILE:faulty_mpi>")
    add_dependencies(link_survey_test faulty_mpi rochpcg-emulated)
endif()
