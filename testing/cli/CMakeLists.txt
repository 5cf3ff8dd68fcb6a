# The program with the emulated GPU, whatever HPCG_GPU says.
add_executable(rochpcg-emulated ${PROJECT_SOURCE_DIR}/src/main.c)
target_link_libraries(rochpcg-emulated PRIVATE rochpcg_core rochpcg_gpu_emulated)

add_executable(rochpcg-listed-gpus ${PROJECT_SOURCE_DIR}/src/main.c listed_gpus.c)
target_link_libraries(rochpcg-listed-gpus PRIVATE rochpcg_core)

add_suite(cli_test SOURCES input_test.cpp machine_test.cpp command_test.cpp)
add_dependencies(cli_test rochpcg-emulated rochpcg-listed-gpus)

add_suite(sizing_test SOURCES sizing_test.cpp RANKS 1)

add_suite(released_test SOURCES released_test.cpp)
add_dependencies(released_test rochpcg-emulated)

add_suite(study_test SOURCES study_test.cpp)
target_link_libraries(study_test PRIVATE test_cluster)
add_dependencies(study_test rochpcg-emulated rochpcg-faulty)
