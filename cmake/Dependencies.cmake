# The libraries of the host code.
add_library(rochpcg_dependencies INTERFACE)
target_link_libraries(rochpcg_dependencies INTERFACE m)

find_path(JANSSON_INCLUDE_DIR jansson.h REQUIRED)
find_library(JANSSON_LIBRARY jansson REQUIRED)
target_include_directories(rochpcg_dependencies SYSTEM INTERFACE ${JANSSON_INCLUDE_DIR})
target_link_libraries(rochpcg_dependencies INTERFACE ${JANSSON_LIBRARY})

if(HPCG_MPI)
    find_package(MPI REQUIRED COMPONENTS C)
    target_link_libraries(rochpcg_dependencies INTERFACE MPI::MPI_C)
    target_compile_definitions(rochpcg_dependencies INTERFACE HAVE_MPI OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
endif()

if(HPCG_OPENMP)
    find_package(OpenMP REQUIRED COMPONENTS C)
    target_link_libraries(rochpcg_dependencies INTERFACE OpenMP::OpenMP_C)
    target_link_options(rochpcg_dependencies INTERFACE $<$<LINK_LANGUAGE:C>:${OpenMP_C_FLAGS}>)
else()
    target_compile_options(rochpcg_dependencies INTERFACE $<$<COMPILE_LANGUAGE:C>:-Wno-unknown-pragmas>)
endif()
