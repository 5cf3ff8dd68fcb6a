#!/usr/bin/env bash
# Gathers MPI, jansson, libnuma and googletest for a GPU host that has neither them nor a network.
#
#   scripts/pack-for-gpu-host.sh
#
# Run it on a Debian or Ubuntu machine with a network and micromamba. It installs nothing. Copy the source tree
# with build/kit to the host, where scripts/gpu-check.sh finds it. Other builds take it with
# `cmake -C build/kit/kit.cmake`.
set -euo pipefail

kit=$(cd "$(dirname "$0")/.." && pwd)/build/kit

# This build needs only glibc, and runs from any folder.
mpich=mpich=4.0.3=h846660c_100
libraries=(libjansson-dev libjansson4 libnuma-dev libnuma1 libgtest-dev)

if (($#)); then
    echo "pack-for-gpu-host.sh takes no arguments" >&2
    exit 2
fi
for tool in apt-get dpkg micromamba; do
    if ! command -v $tool >/dev/null; then
        echo "pack-for-gpu-host.sh needs $tool" >&2
        exit 2
    fi
done

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir -p kit/mpi/{bin,lib}

apt-get download --quiet "${libraries[@]}"
for package in *.deb; do
    dpkg -x "$package" kit
done
rm -rf kit/usr/{src,share/man}

micromamba create --yes --quiet --no-deps --prefix "$work/mpich" --override-channels --channel conda-forge $mpich
cp -a mpich/include kit/mpi
cp -a mpich/lib/libmpi.so* kit/mpi/lib
cp -a mpich/bin/{mpiexec*,hydra_pmi_proxy} kit/mpi/bin

cat >kit/kit.cmake <<'END'
set(CMAKE_PREFIX_PATH ${CMAKE_CURRENT_LIST_DIR}/usr CACHE PATH "")
# MPICH's mpicc cannot be moved, so FindMPI is told what it would have said.
set(MPI_SKIP_COMPILER_WRAPPER ON CACHE BOOL "")
set(MPI_SKIP_GUESSING ON CACHE BOOL "")
set(CMAKE_DISABLE_FIND_PACKAGE_PkgConfig ON CACHE BOOL "")
set(MPI_C_HEADER_DIR ${CMAKE_CURRENT_LIST_DIR}/mpi/include CACHE PATH "")
set(MPI_C_LIB_NAMES mpi CACHE STRING "")
set(MPI_mpi_LIBRARY ${CMAKE_CURRENT_LIST_DIR}/mpi/lib/libmpi.so CACHE FILEPATH "")
set(MPIEXEC_EXECUTABLE ${CMAKE_CURRENT_LIST_DIR}/mpi/bin/mpiexec CACHE FILEPATH "")
END

rm -rf "$kit"
mkdir -p "$(dirname "$kit")"
mv kit "$kit"
echo "Packed $(du -sh "$kit" | cut -f1) in $kit"
