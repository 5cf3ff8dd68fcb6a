# rochpcg_gpu is the GPU back end that HPCG_GPU asks for. The tests link rochpcg_gpu_emulated.

# add_gpu_backend(NAME kernel_language runtime_target "targets built for")
function(add_gpu_backend name language runtime targets)
    # A source's language is set by directory, so each back end's kernels get a directory of their own.
    add_subdirectory(kernels ${name}_kernels)
    add_library(${name} OBJECT arrays.c device.c flags.c footprint.c generate.c gpu.c graphs.c halo.c matrix.c
        memory.c optimize.c ordering.c schedules.c symgs.c timing.c traffic.c tuning.c vector.c)
    target_link_libraries(${name} PUBLIC ${name}_kernels)
    string(REPLACE ";" " " targets "${targets}")
    target_compile_definitions(${name} PRIVATE GPU_BUILT_TARGETS="${targets}")
endfunction()

function(add_nccl name)
    target_sources(${name} PRIVATE nccl.c)
    target_compile_definitions(${name} PRIVATE HAVE_NCCL)
    target_link_libraries(${name} PUBLIC ${ARGN})
endfunction()

if(BUILD_TEST OR GPU_PLATFORM STREQUAL "emulated")
    add_subdirectory(${PROJECT_SOURCE_DIR}/testing/emulator ${PROJECT_BINARY_DIR}/testing/emulator)
    add_gpu_backend(rochpcg_gpu_emulated CXX hip_emulator emulated)
    if(HPCG_MPI)
        add_nccl(rochpcg_gpu_emulated hip_emulator)
    endif()
endif()

if(GPU_PLATFORM STREQUAL "emulated")
    add_library(rochpcg_gpu ALIAS rochpcg_gpu_emulated)
elseif(GPU_PLATFORM STREQUAL "off")
    add_library(rochpcg_gpu OBJECT absent.c)
    target_link_libraries(rochpcg_gpu PUBLIC rochpcg_settings)
else()
    string(TOUPPER ${GPU_PLATFORM} kernel_language)
    add_gpu_backend(rochpcg_gpu ${kernel_language} gpu_runtime "${GPU_BUILT_TARGETS}")
    if(TARGET nccl_library)
        add_nccl(rochpcg_gpu nccl_library)
    endif()
endif()
