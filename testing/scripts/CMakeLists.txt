add_suite(scripts_test SOURCES scripts_test.cpp)
target_compile_definitions(scripts_test PRIVATE SOURCE="${PROJECT_SOURCE_DIR}" CMAKE="${CMAKE_COMMAND}")
add_dependencies(scripts_test rochpcg-listed-gpus sample_suite)
