#!/usr/bin/env bash
# Builds rochpcg and, if asked, installs what it needs, tests it, runs it and installs it.
set -euo pipefail

usage() {
    cat <<'END'
Usage: ./install.sh [options] [-- CMake options]

  -h, --help            Print this text
  -d, --dependencies    Install the packages that the build needs
  -t, --test            Build and run the tests
      --run             Run a short benchmark after the build
  -i, --install         Install after the build
      --prefix=DIR      Where to install (default: rochpcg-install in the build folder)
  -r, --reference       Make the strict rule set the default
  -g, --debug           Build for debugging, in build/debug
      --build-dir=DIR   Where to build (default: build/release)

      --gpu=KIND        auto (default), hip, cuda, emulated or off
      --gpu-targets=A,B Architectures to build for, such as gfx90a,gfx942 or sm_90
      --with-rocm=DIR   Use this ROCm; implies --gpu=hip
      --with-cuda=DIR   Use this CUDA toolkit; implies --gpu=cuda
      --with-mpi=DIR    Use this MPI; `off` builds without, and `build` builds UCX and Open MPI in deps/

Switches, each with an optional =ON or =OFF. true and false, yes and no, 1 and 0, and enabled and
disabled do as well, here and for --with-mpi:
      --gpu-aware-mpi   Hand GPU memory to MPI (default: OFF, but ON if MPI is built for a GPU)
      --with-openmp     Use OpenMP (default: ON)
      --with-roctx      Mark regions for the GPU vendor's profiler (default: OFF)
      --with-memmgmt, --with-memdefrag    Accepted and without effect
END
}

refuse() {
    echo "install.sh: $*" >&2
    exit 2
}

root=$(cd "$(dirname "$0")" && pwd)
dependencies=false install=false run=false
tests=OFF strict=OFF openmp=ON roctx=OFF gpu_aware_mpi=
build_type=Release build='' prefix=''
gpu=auto gpu_targets='' rocm='' cuda='' mpi=on
cmake_options=()

# switch_word VALUE: prints ON or OFF, or fails. rocHPCG's script takes its own words and those of CMake.
switch_word() {
    case ${1^^} in
    ON | TRUE | YES | Y | ENABLE | ENABLED | 1) echo ON ;;
    OFF | FALSE | NO | N | DISABLE | DISABLED | IGNORE | NOTFOUND | NONE | 0) echo OFF ;;
    *) return 1 ;;
    esac
}

# switch_value OPTION VALUE
switch_value() {
    switch_word "${2:-ON}" || refuse "$1 takes ON or OFF, not '$2'"
}

# absolute OPTION PATH. A shell leaves the tilde in --option=~/path alone.
absolute() {
    [[ $2 ]] || refuse "$1 needs a folder"
    realpath --canonicalize-missing --no-symlinks -- "${2/#\~\//$HOME/}"
}

# existing_folder OPTION PATH
existing_folder() {
    local path
    path=$(absolute "$@") || exit
    [[ -d $path ]] || refuse "$1: there is no folder $path"
    echo "$path"
}

read_option_with_value() {
    case $1 in
    --prefix) prefix=$(absolute "$@") ;;
    --build-dir) build=$(absolute "$@") ;;
    --gpu)
        gpu=$(switch_word "$2") || gpu=$2
        gpu=${gpu,,}
        [[ $gpu != on ]] || gpu=auto
        [[ $gpu =~ ^(auto|hip|cuda|emulated|off)$ ]] || refuse "--gpu takes auto, hip, cuda, emulated or off"
        ;;
    --gpu-targets) gpu_targets=${2//[, ]/;} ;;
    --with-rocm) rocm=$(existing_folder "$@") ;;
    --with-cuda) cuda=$(existing_folder "$@") ;;
    --with-mpi)
        mpi=$(switch_word "$2") || mpi=$2
        mpi=${mpi,,}
        [[ $2 != deps/openmpi || -d $2 ]] || mpi=build # rocHPCG's way to say it
        [[ $mpi =~ ^(on|off|build)$ ]] || mpi=$(existing_folder "$@")
        ;;
    --gpu-aware-mpi) gpu_aware_mpi=$(switch_value "$@") ;;
    --with-openmp) openmp=$(switch_value "$@") ;;
    --with-roctx) roctx=$(switch_value "$@") ;;
    --with-memmgmt | --with-memdefrag) switch_value "$@" >/dev/null ;;
    esac
}

# getopt takes an optional value only after =, but rocHPCG's users write `--with-openmp OFF`, and may shorten
# the name. Fills `words`.
join_switch_values() {
    local switch='--(gpu-a[a-z-]*|with-(o|me|roct)[a-z]*)'
    words=()
    while (($#)); do
        # As from an unset variable. getopt takes that for a bare switch.
        if [[ $1 =~ ^$switch=$ || ($1 =~ ^$switch$ && -z ${2--}) ]]; then
            echo "install.sh: warning: the empty value of ${1%=} counts as ON, unlike in rocHPCG" >&2
        fi
        if [[ $1 =~ ^$switch$ && ${2--} != -* ]]; then
            words+=("$1=$2")
            shift
        elif [[ $1 == --with-mpi && ${2--} == -* ]]; then
            words+=("$1=ON")
        else
            words+=("$1")
        fi
        shift
    done
}

read_options() {
    local words
    join_switch_values "$@"
    local long=help,install,dependencies,reference,debug,test,run parsed
    long+=,prefix:,build-dir:,gpu:,gpu-targets:,with-rocm:,with-cuda:,with-mpi:
    long+=,gpu-aware-mpi::,with-openmp::,with-roctx::,with-memmgmt::,with-memdefrag::
    parsed=$(getopt --name install.sh --options hidrgt --longoptions $long -- "${words[@]}") || refuse "see --help"
    eval set -- "$parsed"
    while [[ $1 != -- ]]; do
        case $1 in
        -h | --help) usage && exit ;;
        -i | --install) install=true ;;
        -d | --dependencies) dependencies=true ;;
        -r | --reference) strict=ON ;;
        -g | --debug) build_type=Debug ;;
        -t | --test) tests=ON ;;
        --run) run=true ;;
        *)
            read_option_with_value "$1" "$2"
            shift
            ;;
        esac
        shift
    done
    cmake_options=("${@:2}")
    [[ ${2--} == -* ]] || refuse "'$2' is no option; see --help"

    [[ -z $rocm || $gpu =~ auto|hip ]] || refuse "--with-rocm contradicts --gpu=$gpu"
    [[ -z $rocm ]] || gpu=hip
    [[ -z $cuda || $gpu =~ auto|cuda ]] || refuse "--with-cuda contradicts --with-rocm or --gpu"
    [[ -z $cuda ]] || gpu=cuda
    if [[ $gpu == auto && $gpu_targets ]]; then
        [[ $gpu_targets == gfx* ]] && gpu=hip || gpu=cuda
    fi
    build=${build:-$root/build/${build_type,,}}
    prefix=${prefix:-$build/rochpcg-install}
}

# Prints the GPU toolchain that was asked for or that a card needs, if any.
wanted_toolchain() {
    if [[ $gpu != auto ]]; then
        echo "$gpu"
    elif [[ -e /dev/kfd ]]; then
        echo hip
    elif [[ -e /dev/nvidiactl ]]; then
        echo cuda
    fi
}

# toolkit_folder COMPILER FOLDER...: prints the first folder, or that on the PATH, with the compiler in its bin.
toolkit_folder() {
    local compiler=$1 folder
    for folder in "${@:2}"; do
        [[ $folder && -x $folder/bin/$compiler ]] && echo "$folder" && return
    done
    folder=$(command -v "$compiler") && dirname "$(dirname "$(realpath "$folder")")"
}

rocm_folder() { toolkit_folder hipcc "$rocm" "${ROCM_PATH-}" /opt/rocm; }
cuda_folder() { toolkit_folder nvcc "$cuda" "${CUDAToolkit_ROOT-}" /usr/local/cuda; }

has_header() {
    "${CC:-cc}" -x "$1" -E - <<<"#include <$2>" >/dev/null 2>&1
}

# A Cray's compiler brings MPI along, with no mpicc.
has_mpi() {
    command -v mpicc >/dev/null || has_header c mpi.h
}

# RHEL and SUSE keep their MPI off the PATH.
find_packaged_mpi() {
    if [[ $mpi == on ]] && ! has_mpi; then
        mpi=$(toolkit_folder mpicc /usr/lib64/openmpi /usr/lib64/mpi/gcc/openmpi4) || mpi=on
    fi
}

build_missing_libraries() {
    local libraries=()
    has_header c jansson.h || libraries+=(jansson)
    [[ $tests == OFF ]] || has_header c++ gtest/gtest.h || libraries+=(googletest)
    "$root/deps/build-from-source.sh" "${libraries[@]}"
    find_packaged_mpi
    [[ $mpi != on ]] || has_mpi || mpi=build
}

install_dependencies() {
    local groups=(build) status=0
    [[ $tests == OFF ]] || groups+=(test)
    [[ $mpi != on ]] || has_mpi || groups+=(mpi)
    [[ $mpi != build ]] || groups+=(mpi-build)
    case $(wanted_toolchain) in
    hip) [[ $rocm || $(rocm_folder || echo /usr) != /usr ]] || groups+=(hip) ;;
    cuda) [[ $cuda || $(cuda_folder) ]] || groups+=(cuda) ;;
    esac
    "$root/deps/install-packages.sh" "${groups[@]}" || status=$?
    ((status == 0)) && return
    ((status == 4)) || exit 3
    command -v "${CC:-cc}" >/dev/null && command -v cmake >/dev/null || exit 3
    echo "Going on without them, and building from source what is needed." >&2
    build_missing_libraries
}

build_mpi() {
    local rocm_dir='' cuda_dir=''
    case $(wanted_toolchain) in
    hip) rocm_dir=$(rocm_folder) || refuse "found no ROCm to build MPI for; see --with-rocm" ;;
    cuda) cuda_dir=$(cuda_folder) || refuse "found no CUDA toolkit to build MPI for; see --with-cuda" ;;
    '') rocm_dir=$(rocm_folder) || cuda_dir=$(cuda_folder) || true ;;
    esac
    ROCM_DIR=$rocm_dir CUDA_DIR=$cuda_dir "$root/deps/build-from-source.sh" ucx openmpi
    mpi=$root/deps/installed/openmpi
    # The program must be built for the same vendor as its MPI.
    [[ -z $rocm_dir ]] || gpu=hip
    [[ -z $cuda_dir ]] || gpu=cuda
    [[ -z $rocm_dir$cuda_dir ]] || gpu_aware_mpi=${gpu_aware_mpi:-ON}
    echo "Start jobs with $mpi/bin/mpirun"
}

configure() {
    local options=(-DCMAKE_BUILD_TYPE="$build_type" -DCMAKE_INSTALL_PREFIX="$prefix" -DBUILD_TEST="$tests"
        -DHPCG_GPU="$gpu" -DHPCG_OPENMP="$openmp" -DHPCG_REFERENCE="$strict" -DOPT_ROCTX="$roctx"
        -DGPU_AWARE_MPI="${gpu_aware_mpi:-OFF}")
    [[ -z $gpu_targets ]] || options+=(-DGPU_TARGETS="$gpu_targets")
    [[ -z $rocm ]] || options+=(-DROCM_PATH="$rocm")
    [[ -z $cuda ]] || options+=(-DCUDAToolkit_ROOT="$cuda")
    [[ $mpi != off ]] || options+=(-DHPCG_MPI=OFF)
    [[ $mpi != /* ]] || options+=(-DHPCG_MPI_DIR="$mpi")
    options+=("${cmake_options[@]}")

    # CMake would remember the compilers and libraries of a build with other options.
    local record=$build/install-options.txt settings
    settings=$(printf '%s\n' "${options[@]}" | grep -v -e ^-DBUILD_TEST= -e ^-DCMAKE_INSTALL_PREFIX=)
    [[ -f $record && $(<"$record") == "$settings" ]] || rm -f "$build/CMakeCache.txt"
    local built=$root/deps/installed
    CMAKE_PREFIX_PATH=$built/jansson:$built/googletest${CMAKE_PREFIX_PATH:+:$CMAKE_PREFIX_PATH} \
        cmake -S "$root" -B "$build" "${options[@]}"
    echo "$settings" >"$record"
}

install_program() {
    if mkdir -p "$prefix" 2>/dev/null && [[ -w $prefix ]]; then
        cmake --install "$build"
    else
        sudo "$(command -v cmake)" --install "$build"
    fi
}

run_short_benchmark() {
    local problem=(104 104 104 5)
    [[ $gpu != emulated ]] || problem=(16 16 16 0 --backend=gpu)
    "$build/bin/rochpcg" "${problem[@]}" --out="$build/results"
}

read_options "$@"
if $dependencies; then install_dependencies; fi
command -v cmake >/dev/null || refuse "cmake is missing; -d installs it"
find_packaged_mpi
if [[ $mpi == build ]]; then build_mpi; fi
configure
cmake --build "$build" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"
echo "Built $build/bin/rochpcg"
if [[ $tests == ON ]]; then "$root/scripts/run-tests.sh" "$build"; fi
if $install; then install_program; fi
if $run; then run_short_benchmark; fi
