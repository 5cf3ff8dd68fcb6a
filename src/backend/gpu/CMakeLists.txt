# rochpcg_gpu is the GPU back end that HPCG_GPU asks for. The tests link rochpcg_gpu_emulated.
add_library(rochpcg_gpu OBJECT absent.c)
target_link_libraries(rochpcg_gpu PUBLIC rochpcg_settings)
add_library(rochpcg_gpu_emulated OBJECT absent.c)
target_link_libraries(rochpcg_gpu_emulated PUBLIC rochpcg_settings)
