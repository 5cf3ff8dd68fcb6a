add_suite(report_test SOURCES files_test.cpp gap_test.cpp made_up_run.cpp text_test.cpp)
add_dependencies(report_test rochpcg)
