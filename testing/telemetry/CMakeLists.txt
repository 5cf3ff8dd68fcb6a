# Stand-ins for the vendors' libraries, each in a folder for LD_LIBRARY_PATH. They are built against the vendors'
# own headers, so that they check what the program restates. One whose header is missing is left out.
set(HPCG_VENDOR_HEADERS ${PROJECT_SOURCE_DIR}/build/vendor-headers CACHE PATH
    "A conda environment with cuda-nvml-dev, rocm-smi and libdrm")
set(HPCG_ROCM_HEADERS ${PROJECT_SOURCE_DIR}/build/rocm-headers CACHE PATH "Where deps/fetch-rocm-headers.sh unpacked")
find_path(NVML_INCLUDE_DIR nvml.h HINTS ${HPCG_VENDOR_HEADERS}/targets/${CMAKE_SYSTEM_PROCESSOR}-linux/include
    ${CUDAToolkit_INCLUDE_DIRS} /usr/local/cuda/include)
# Not a site's ROCm: AMD renames fields from one release to the next, which would break the build.
find_path(ROCM_SMI_INCLUDE_DIR rocm_smi/rocm_smi.h PATHS /usr/include NO_DEFAULT_PATH)
find_path(NEWER_ROCM_SMI_INCLUDE_DIR rocm_smi/rocm_smi.h PATHS ${HPCG_VENDOR_HEADERS}/include NO_DEFAULT_PATH)
find_path(AMD_SMI_INCLUDE_DIR amd_smi/amdsmi.h PATHS ${HPCG_ROCM_HEADERS}/usr/include NO_DEFAULT_PATH)

add_custom_target(telemetry_stand_ins)

# add_stand_in(FOLDER FILE_NAME SOURCE INCLUDE_DIR [DEFINITION...])
function(add_stand_in folder file_name source include_dir)
    if(NOT include_dir)
        return()
    endif()
    set(target stand_in_${folder})
    add_library(${target} MODULE ${source})
    target_include_directories(${target} SYSTEM PRIVATE ${include_dir})
    target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src)
    target_compile_definitions(${target} PRIVATE _GNU_SOURCE ${ARGN})
    target_compile_options(${target} PRIVATE -Werror=missing-prototypes) # a name that the header lacks
    target_link_options(${target} PRIVATE LINKER:-soname,${file_name})
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${file_name} PREFIX "" SUFFIX ""
        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/stand-ins/${folder})
    add_dependencies(telemetry_stand_ins ${target})
endfunction()

add_stand_in(nvml libnvidia-ml.so.1 stand_in_nvml.c ${NVML_INCLUDE_DIR})
add_stand_in(old-nvml libnvidia-ml.so.1 stand_in_nvml.c ${NVML_INCLUDE_DIR} OLD_DRIVER)
add_stand_in(h100 libnvidia-ml.so.1 stand_in_h100.c ${NVML_INCLUDE_DIR})
add_stand_in(rocm-smi librocm_smi64.so stand_in_amd.c ${ROCM_SMI_INCLUDE_DIR})
add_stand_in(newer-rocm-smi librocm_smi64.so stand_in_amd.c ${NEWER_ROCM_SMI_INCLUDE_DIR})
add_stand_in(amd-smi libamd_smi.so stand_in_amd.c ${AMD_SMI_INCLUDE_DIR} AMD_SMI)

add_suite(telemetry_test SOURCES telemetry_test.cpp)
add_dependencies(telemetry_test telemetry_stand_ins rochpcg-emulated)
