add_suite(diagnosis_test SOURCES findings_test.cpp page_test.cpp stored_results_test.cpp)
add_dependencies(diagnosis_test rochpcg rochpcg-faulty)
