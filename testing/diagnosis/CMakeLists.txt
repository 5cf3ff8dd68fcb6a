add_suite(diagnosis_test SOURCES compare_test.cpp findings_test.cpp history_test.cpp stored_results_test.cpp)
add_dependencies(diagnosis_test rochpcg rochpcg-emulated rochpcg-faulty)

# A suite of its own, so that it shows as skipped where there is no browser.
add_suite(page_test SOURCES page_test.cpp)
add_dependencies(page_test rochpcg rochpcg-ailing)
if(HPCG_MPI)
    target_compile_definitions(page_test PRIVATE FAULTY_MPI="$<TARGET_FILE:faulty_mpi>")
    add_dependencies(page_test faulty_mpi)
endif()
