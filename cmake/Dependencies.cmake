# The libraries of the host code.
add_library(rochpcg_dependencies INTERFACE)
target_link_libraries(rochpcg_dependencies INTERFACE m)

# require_package(FOUND_VARIABLE what debian_package rpm_package [other remedy])
function(require_package found what debian rpm)
    if(NOT ${found})
        message(FATAL_ERROR "${what} was not found. Install ${debian} (Debian, Ubuntu) or ${rpm} (RHEL, SUSE), "
            "or run ./install.sh -d. ${ARGN}")
    endif()
endfunction()

# Links a plain C library if it and its header are there, and sets NAME_FOUND.
function(use_library name header library)
    find_path(${name}_INCLUDE_DIR ${header})
    find_library(${name}_LIBRARY ${library})
    if(${name}_INCLUDE_DIR AND ${name}_LIBRARY)
        target_include_directories(rochpcg_dependencies SYSTEM INTERFACE ${${name}_INCLUDE_DIR})
        target_link_libraries(rochpcg_dependencies INTERFACE ${${name}_LIBRARY})
        set(${name}_FOUND ON PARENT_SCOPE)
    endif()
endfunction()

use_library(JANSSON jansson.h jansson)
require_package(JANSSON_FOUND jansson libjansson-dev "jansson-devel or libjansson-devel")

if(HPCG_NUMA)
    use_library(NUMA numa.h numa)
endif()
if(NUMA_FOUND)
    target_compile_definitions(rochpcg_dependencies INTERFACE HAVE_NUMA)
else()
    message(STATUS "Building without libnuma (libnuma-dev), so ranks are not placed near their GPUs")
endif()

if(HPCG_MPI)
    if(HPCG_MPI_DIR)
        # FindMPI would go on to some other MPI without a word.
        if(EXISTS ${HPCG_MPI_DIR}/bin/mpicc)
            set(MPI_C_COMPILER ${HPCG_MPI_DIR}/bin/mpicc CACHE FILEPATH "MPI compiler for C")
        elseif(NOT EXISTS ${HPCG_MPI_DIR}/include/mpi.h)
            message(FATAL_ERROR "HPCG_MPI_DIR=${HPCG_MPI_DIR} holds neither bin/mpicc nor include/mpi.h.")
        endif()
        set(MPI_HOME ${HPCG_MPI_DIR})
        list(PREPEND CMAKE_PREFIX_PATH ${HPCG_MPI_DIR})
    endif()
    find_package(MPI COMPONENTS C)
    require_package(MPI_C_FOUND MPI libopenmpi-dev openmpi-devel
        "HPCG_MPI_DIR names an installation, and -DHPCG_MPI=OFF builds without.")
    target_link_libraries(rochpcg_dependencies INTERFACE MPI::MPI_C)
    target_compile_definitions(rochpcg_dependencies INTERFACE HAVE_MPI OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
endif()

if(HPCG_OPENMP)
    find_package(OpenMP COMPONENTS C)
    require_package(OpenMP_C_FOUND "OpenMP for this compiler" libomp-dev libomp-devel
        "-DHPCG_OPENMP=OFF builds without.")
    target_link_libraries(rochpcg_dependencies INTERFACE OpenMP::OpenMP_C)
    target_link_options(rochpcg_dependencies INTERFACE $<$<LINK_LANGUAGE:C>:${OpenMP_C_FLAGS}>)
else()
    target_compile_options(rochpcg_dependencies INTERFACE $<$<COMPILE_LANGUAGE:C>:-Wno-unknown-pragmas>)
endif()
