#!/usr/bin/env bash
# Times one pass of the judging of `rochpcg check` on made-up machines of 4 and of 100,000 ranks, in each tree given.
# A tree is a source folder and its build folder, built with MPI. A healthy check makes three passes, where release
# 1.0.0 made one. The target: no slower in all.
#
#   benchmarks/check-speed.sh SOURCE BUILD [SOURCE BUILD]...
set -euo pipefail

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
while (($# >= 2)); do
    mpicc -O2 -D_GNU_SOURCE -I"$1/src" "$(dirname "$0")/check_judging.c" "$2/librochpcg_core.a" -o "$work/judging" \
        -fopenmp -ljansson -lnuma -lm
    for ranks in 4 100000; do
        echo -n "$1, $ranks ranks: "
        "$work/judging" $ranks
    done
    shift 2
done
