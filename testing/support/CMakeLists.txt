# Lets Open MPI start more ranks than there are cores, as root too, and start quickly. Version 5 numbers several
# programs' ranks in order only when it maps by slot, and its GPU components complain where there is no card.
# hwloc's plugins cost each process over a second under ASan.
set(TEST_ENVIRONMENT
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
    PRTE_MCA_rmaps_default_mapping_policy=slot:oversubscribe OMPI_MCA_hwloc_base_binding_policy=none
    OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_ess_singleton_isolated=1
    OMPI_MCA_odls_base_sigkill_timeout=0 OMPI_MCA_accelerator=null OMP_WAIT_POLICY=passive
    HWLOC_PLUGINS_PATH=/nonexistent
    ASAN_OPTIONS=verify_asan_link_order=0
    LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/leaks.supp:print_suppressions=0
    CACHE INTERNAL "")

# Without the sanitizers, since they are preloaded.
add_library(yielding_ucx MODULE yielding_ucx.c)
target_compile_definitions(yielding_ucx PRIVATE _GNU_SOURCE)
target_link_libraries(yielding_ucx PRIVATE ${CMAKE_DL_LIBS})
add_library(keep_libraries MODULE keep_libraries.c)
if(MPI_C_LIB_NAMES MATCHES mpich)
    list(APPEND preloaded $<TARGET_FILE:yielding_ucx>)
endif()
if(HPCG_SANITIZE MATCHES "address|leak")
    list(APPEND preloaded $<TARGET_FILE:keep_libraries>)
endif()
if(preloaded)
    list(JOIN preloaded : preloaded)
    set(TEST_ENVIRONMENT ${TEST_ENVIRONMENT} LD_PRELOAD=${preloaded} CACHE INTERNAL "")
endif()

set(EXIT_CODE_SKIPPED 77 CACHE INTERNAL "") # Automake's convention

add_library(test_support STATIC json.cpp outcome.cpp program.cpp)
target_include_directories(test_support PUBLIC ${PROJECT_SOURCE_DIR}/testing)
target_link_libraries(test_support PUBLIC rochpcg_core GTest::gtest)
target_compile_definitions(test_support PUBLIC
    EXIT_CODE_SKIPPED=${EXIT_CODE_SKIPPED}
    TEST_DATA="${PROJECT_SOURCE_DIR}/testing/data"
    ROCHPCG="${PROJECT_BINARY_DIR}/bin/rochpcg"
    TEST_BIN="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}"
    $<$<BOOL:${HPCG_MPI}>:MPIEXEC="${MPIEXEC_EXECUTABLE}">)

# Optimizing googletest's macros and parsing its headers would take most of the time of a build.
target_compile_options(test_support PUBLIC $<$<COMPILE_LANGUAGE:CXX>:-O0>)
target_precompile_headers(test_support PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:<gtest/gtest.h$<ANGLE-R>>")

add_library(test_main OBJECT main.cpp)
target_link_libraries(test_main PUBLIC test_support)
target_precompile_headers(test_main REUSE_FROM test_support)

add_library(test_main_on_ranks OBJECT main_on_ranks.cpp)
target_link_libraries(test_main_on_ranks PUBLIC test_support)
target_precompile_headers(test_main_on_ranks REUSE_FROM test_support)

# add_suite(NAME SOURCES file... [RANKS count...] [GPU target])
# One googletest program. With RANKS it starts MPI and runs once for each count. Without, it may launch
# programs of its own. It links the emulated GPU back end unless GPU names another.
function(add_suite name)
    cmake_parse_arguments(PARSE_ARGV 1 SUITE "" GPU "SOURCES;RANKS")
    if(NOT SUITE_GPU)
        set(SUITE_GPU rochpcg_gpu_emulated)
    endif()
    add_executable(${name} ${SUITE_SOURCES})
    target_link_libraries(${name} PRIVATE test_support ${SUITE_GPU})
    target_precompile_headers(${name} REUSE_FROM test_support)
    if(NOT SUITE_RANKS)
        target_link_libraries(${name} PRIVATE test_main)
        add_suite_run(${name} ${name})
        return()
    endif()
    target_link_libraries(${name} PRIVATE test_main_on_ranks)
    foreach(ranks ${SUITE_RANKS})
        if(ranks EQUAL 1)
            add_suite_run(${name} ${name})
        elseif(HPCG_MPI)
            add_suite_run(${name}_on_${ranks}_ranks ${MPIEXEC_EXECUTABLE} -n ${ranks} $<TARGET_FILE:${name}>)
        endif()
    endforeach()
endfunction()

# add_suite_run(NAME command...)
function(add_suite_run name)
    add_test(NAME ${name} COMMAND ${ARGN})
    set_tests_properties(${name} PROPERTIES
        ENVIRONMENT "${TEST_ENVIRONMENT}" SKIP_RETURN_CODE ${EXIT_CODE_SKIPPED} TIMEOUT 600)
endfunction()
