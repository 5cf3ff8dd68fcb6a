# Entered once for each GPU back end, by add_gpu_backend.
set(kernels bandwidth.hip generate.hip indices.hip layout.hip ordering.hip primitives.hip sparse.hip symgs.hip
    vector.hip)
set_source_files_properties(${kernels} PROPERTIES LANGUAGE ${language})
add_library(${name}_kernels STATIC ${kernels})
target_link_libraries(${name}_kernels PUBLIC rochpcg_settings ${runtime})
target_compile_options(${name}_kernels PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda>)
# The C compiler may link a position-independent program, but ROCm's clang makes no such code unless asked.
set_target_properties(${name}_kernels PROPERTIES POSITION_INDEPENDENT_CODE ON)
