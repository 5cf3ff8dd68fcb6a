# Build options, and the compiler settings that all targets share.
set(HPCG_GPU auto CACHE STRING "GPU back end: auto, hip, cuda, emulated or off")
option(HPCG_MPI "Use MPI" ON)
set(HPCG_MPI_DIR "" CACHE PATH "The MPI installation to use, in place of the one on the PATH")
option(GPU_AWARE_MPI "Hand GPU memory to MPI, without staging it on the host" OFF)
option(HPCG_OPENMP "Use OpenMP" ON)
option(HPCG_NUMA "Use libnuma if it is there" ON)
option(HPCG_OTF2 "Use the OTF2 library if it is there" ON)
option(HPCG_REFERENCE "Make the strict rule set the default" OFF)
option(OPT_ROCTX "Mark regions for the GPU vendor's profiler" OFF)
option(HPCG_WERROR "Treat warnings as errors" OFF)
option(BUILD_TEST "Build the tests" "${BUILD_TESTING}")
option(HPCG_FUZZ "Build the libFuzzer targets, with clang" OFF)
set(HPCG_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
# A later standard that the user names stays.
if(NOT CMAKE_C_STANDARD MATCHES "^(17|2.)$")
    set(CMAKE_C_STANDARD 11)
endif()
foreach(language CXX CUDA HIP)
    if(NOT CMAKE_${language}_STANDARD MATCHES "^2.$")
        set(CMAKE_${language}_STANDARD 17)
    endif()
endforeach()
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(BUILD_TEST OR NOT CMAKE_RUNTIME_OUTPUT_DIRECTORY) # the tests look for the program there
    set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
endif()
get_filename_component(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ABSOLUTE
    BASE_DIR ${PROJECT_BINARY_DIR})

add_library(rochpcg_settings INTERFACE)
target_include_directories(rochpcg_settings INTERFACE ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(rochpcg_settings INTERFACE
    $<$<COMPILE_LANGUAGE:C>:_GNU_SOURCE>
    $<$<BOOL:${GPU_AWARE_MPI}>:GPU_AWARE_MPI>
    $<$<BOOL:${HPCG_REFERENCE}>:HPCG_STRICT_BY_DEFAULT>)
target_compile_options(rochpcg_settings INTERFACE
    "$<$<COMPILE_LANGUAGE:C>:-Wall;-Wextra;-Wpedantic;-Wshadow;-Wconversion;-Wno-sign-conversion>"
    "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes;-Wvla>"
    # In C an enumeration constant is an int, but newer clang holds it to C++'s rule.
    "$<$<COMPILE_LANG_AND_ID:C,Clang,IntelLLVM>:-Wno-enum-float-conversion>"
    "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra>"
    "$<$<AND:$<BOOL:${HPCG_WERROR}>,$<COMPILE_LANGUAGE:C,CXX>>:-Werror>")
if(HPCG_SANITIZE)
    target_compile_options(rochpcg_settings INTERFACE
        "$<$<COMPILE_LANGUAGE:C,CXX>:-fsanitize=${HPCG_SANITIZE};-fno-sanitize-recover=all;-fno-omit-frame-pointer>")
    target_link_options(rochpcg_settings INTERFACE -fsanitize=${HPCG_SANITIZE})
endif()
if(HPCG_FUZZ)
    if(NOT CMAKE_C_COMPILER_ID MATCHES "Clang")
        message(FATAL_ERROR "HPCG_FUZZ needs clang. Give -DCMAKE_C_COMPILER=clang in a new build folder.")
    endif()
    target_compile_options(rochpcg_settings INTERFACE $<$<COMPILE_LANGUAGE:C>:-fsanitize=fuzzer-no-link>)
    target_link_options(rochpcg_settings INTERFACE -fsanitize=fuzzer-no-link)
endif()
