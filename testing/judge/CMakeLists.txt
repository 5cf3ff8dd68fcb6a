add_library(sample_schema OBJECT sample_schema.c)
target_link_libraries(sample_schema PRIVATE rochpcg_core)
add_suite(judge_test SOURCES judge_test.cpp table_test.cpp)
target_link_libraries(judge_test PRIVATE sample_schema)
