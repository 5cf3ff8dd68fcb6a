add_suite(network_test SOURCES network_test.cpp RANKS 1)
add_suite(net_command_test SOURCES command_test.cpp)
add_dependencies(net_command_test rochpcg-emulated)

if(HPCG_MPI)
    # Without the sanitizers, since it is preloaded.
    add_library(faulty_mpi MODULE faulty_mpi.c)
    target_compile_definitions(faulty_mpi PRIVATE _GNU_SOURCE)
    target_link_libraries(faulty_mpi PRIVATE MPI::MPI_C)
    target_compile_definitions(net_command_test PRIVATE FAULTY_MPI="$<TARGET_FILE:faulty_mpi>")
    add_dependencies(net_command_test faulty_mpi)
endif()
