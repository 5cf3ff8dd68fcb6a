#!/usr/bin/env bash
# Builds the named libraries of sources.txt, in that order, and installs each in deps/installed/NAME.
#
#   [ROCM_DIR=DIR | CUDA_DIR=DIR] deps/build-from-source.sh NAME...
#
# An archive that lies in deps/ already is not downloaded. openmpi needs ucx before it, and both become
# GPU-aware for the toolkit given.
set -euo pipefail

deps=$(cd "$(dirname "$0")" && pwd)
rocm=${ROCM_DIR:-no} cuda=${CUDA_DIR:-no}

fail() {
    echo "build-from-source.sh: $*" >&2
    exit 3
}

# Prints the path of the checked archive.
fetch() {
    local archive checksum address
    read -r _ archive checksum address < <(grep "^$1 " "$deps/sources.txt") || fail "$1 is not in sources.txt"
    archive=$deps/$archive
    if [[ ! -f $archive ]]; then
        curl --fail --location --silent --show-error --connect-timeout 20 --output "$archive.part" "$address" ||
            fail "cannot download $address. Fetch it elsewhere and save it as $archive"
        mv "$archive.part" "$archive"
    fi
    sha256sum --check --status <<<"$checksum  $archive" ||
        fail "$archive does not have the SHA-256 $checksum. Remove it, or replace it with $address"
    echo "$archive"
}

# Prints the options of a library's configure step, one a line.
options_of() {
    local library
    case $1 in
    googletest) printf '%s\n' -DBUILD_GMOCK=OFF ;;
    jansson)
        printf '%s\n' -DJANSSON_BUILD_DOCS=OFF -DJANSSON_EXAMPLES=OFF -DJANSSON_WITHOUT_TESTS=ON \
            -DCMAKE_POLICY_VERSION_MINIMUM=3.5
        ;;
    ucx)
        # No --enable-optimizations: it tunes for this processor, and compute nodes may have another.
        printf '%s\n' --disable-logging --disable-debug --disable-assertions --disable-params-check \
            --disable-static --disable-doxygen-doc --without-go --without-java --enable-mt \
            "--with-rocm=$rocm" "--with-cuda=$cuda"
        ;;
    openmpi)
        # PMIx lets `srun --mpi=pmix` start it, and --with-slurm lets mpirun start inside an allocation.
        printf '%s\n' "--with-ucx=$deps/installed/ucx" --with-slurm --with-{pmix,prrte,hwloc,libevent}=internal \
            --disable-mpi-fortran --disable-oshmem --disable-sphinx "--with-rocm=$rocm" "--with-cuda=$cuda"
        [[ ! -d $cuda/lib64/stubs ]] || echo "--with-cuda-libdir=$cuda/lib64/stubs"
        # Open MPI looks only in lib and lib64, and Debian's ROCm is in lib/x86_64-linux-gnu.
        for library in "$rocm"/lib/*-linux-gnu/libamdhip64.so; do
            [[ ! -f $library ]] || echo "--with-rocm-libdir=${library%/*}"
        done
        ;;
    esac
}

# In the unpacked source.
compile() {
    local prefix=$1
    shift
    if [[ -x configure ]]; then
        ./configure --prefix="$prefix" "$@" && make -j "$(nproc)" && make install
    else
        cmake -B built -DCMAKE_BUILD_TYPE=Release -DCMAKE_POSITION_INDEPENDENT_CODE=ON \
            -DCMAKE_INSTALL_PREFIX="$prefix" "$@" && cmake --build built -j "$(nproc)" && cmake --install built
    fi
}

recipe_of() {
    grep "^$1 " "$deps/sources.txt" && options_of "$1"
}

build() {
    local name=$1 archive=$2 options
    local prefix=$deps/installed/$name source=$deps/unpacked/$name log=$deps/unpacked/$name.log
    echo "Building $name, with its output in $log"
    rm -rf "$prefix" "$source"
    mkdir -p "$source"
    tar --extract --no-same-owner --strip-components=1 --file "$archive" --directory "$source"
    mapfile -t options < <(options_of "$name")
    if ! (cd "$source" && compile "$prefix" "${options[@]}") >"$log" 2>&1; then
        tail -n 20 "$log" >&2
        fail "$name did not build. See $log"
    fi
    # UCX's configure stops at a CUDA that it cannot use, but only warns of such a ROCm.
    if [[ $name == ucx && $rocm != no ]] && ! compgen -G "$prefix/lib*/ucx/libuct_rocm.so" >/dev/null; then
        fail "UCX cannot use the ROCm in $rocm. See $source/config.log, or give install.sh --gpu=off"
    fi
    recipe_of "$name" >"$prefix/recipe.txt"
    rm -rf "$source"
}

# Every archive is checked before the first long build.
names=() archives=()
for name in "$@"; do
    recipe=$deps/installed/$name/recipe.txt
    if [[ ! -f $recipe || $(<"$recipe") != "$(recipe_of "$name")" ]]; then
        archive=$(fetch "$name")
        names+=("$name") archives+=("$archive")
    fi
done
for i in "${!names[@]}"; do
    build "${names[i]}" "${archives[i]}"
done
