add_executable(schedule-parallelism schedule_parallelism.c)
target_link_libraries(schedule-parallelism PRIVATE rochpcg_core)

add_executable(check-judging check_judging.c)
target_link_libraries(check-judging PRIVATE rochpcg_core)

# A yardstick only: nothing else uses MKL, and it is not looked for unless HPCG_MKL_DIR is given.
set(HPCG_MKL_DIR "" CACHE PATH "Intel MKL, for the benchmark mkl-iteration")
if(HPCG_MKL_DIR)
    add_executable(mkl-iteration EXCLUDE_FROM_ALL mkl_iteration.c)
    target_include_directories(mkl-iteration SYSTEM PRIVATE ${HPCG_MKL_DIR}/include)
    target_link_directories(mkl-iteration PRIVATE ${HPCG_MKL_DIR}/lib)
    target_link_libraries(mkl-iteration PRIVATE rochpcg_core mkl_intel_lp64 mkl_sequential mkl_core)
    set_target_properties(mkl-iteration PROPERTIES ENABLE_EXPORTS ON)
endif()
