# A stand-in for HIP and rocPRIM that runs the kernels on the CPU. See docs/architecture.md.
enable_language(CXX)

add_library(hip_emulator STATIC
    copies.cpp device.cpp errors.cpp fiber.cpp graphs.cpp grid.cpp memory.cpp streams.cpp)
target_include_directories(hip_emulator PUBLIC include)
target_compile_definitions(hip_emulator PUBLIC HIP_EMULATED)
target_compile_options(hip_emulator PUBLIC $<$<COMPILE_LANGUAGE:CXX>:-Wno-unknown-pragmas>)
target_link_libraries(hip_emulator PRIVATE rochpcg_settings)

# The linker redirects the program's own MPI calls, so a library preloaded over PMPI still sees each one.
if(HPCG_MPI)
    target_sources(hip_emulator PRIVATE gpu_aware_mpi.cpp nccl.cpp)
    target_link_libraries(hip_emulator PRIVATE rochpcg_dependencies)
    target_link_options(hip_emulator INTERFACE LINKER:--undefined=__wrap_MPI_Isend)
    foreach(call Isend Irecv Send Recv Wait Waitall Test Testall Allreduce Allgather Alltoall Bcast)
        target_link_options(hip_emulator INTERFACE LINKER:--wrap=MPI_${call})
    endforeach()
endif()

# gcc guards the variables of a named section only when asked.
if(HPCG_SANITIZE MATCHES address AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    target_compile_options(hip_emulator PUBLIC $<$<COMPILE_LANGUAGE:CXX>:-fsanitize-sections=emulated_shared>)
endif()
