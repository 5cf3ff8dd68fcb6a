cmake_minimum_required(VERSION 3.21)
project(rochpcg VERSION 2.0.0 DESCRIPTION "The HPCG benchmark for GPUs and CPUs" LANGUAGES C)

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(GNUInstallDirs)
include(Options)
include(Dependencies)
include(Gpu)
include(Nccl)

# Everything but main and the GPU back end, which tests link in more than one form.
add_library(rochpcg_core STATIC)
target_link_libraries(rochpcg_core PUBLIC rochpcg_settings rochpcg_dependencies)
add_subdirectory(src)

# Scripts start the program in its own folder and expect hpcg.dat there. A copy that was edited stays.
if(NOT EXISTS ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/hpcg.dat)
    file(COPY hpcg.dat DESTINATION ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
endif()
include(Packaging)

if(BUILD_TEST)
    enable_testing()
    add_subdirectory(testing)
    add_subdirectory(benchmarks)
endif()
if(BUILD_TEST OR HPCG_FUZZ)
    add_subdirectory(testing/fuzz)
endif()
if(BUILD_TEST OR HPCG_SANITIZE MATCHES thread)
    add_subdirectory(testing/races)
endif()
