add_suite(gpu_test SOURCES gpu_test.cpp RANKS 1)
