#!/usr/bin/env bash
# Measures what a profile and a trace add to the timed sets of the CPU back end at 64^3. Needs jq.
#
#   scripts/trace-overhead.sh time ROUNDS COMMAND...     such as: time 8 mpirun -n 2 build/release/bin/rochpcg
#   scripts/trace-overhead.sh instructions PROGRAM       one rank and one thread under callgrind
#
# The modes take turns, so that a change in the machine's speed meets all alike. "off" runs twice: the
# difference between those two is the noise.
set -euo pipefail

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# run MODE SECONDS COMMAND...
run() {
    local profiling=false tracing=false
    [[ $1 != profile ]] || profiling=true
    [[ $1 != trace ]] || tracing=true
    rm -rf "$scratch/run"
    ROCHPCG_ENABLE_PROFILING=$profiling ROCHPCG_ENABLE_TRACING=$tracing ROCHPCG_TRACE_RANKS=none \
        ROCHPCG_TOTAL_MEMORY=256M ROCHPCG_EXPERIMENT_DIRECTORY=$scratch/run/experiment \
        "${@:3}" 64 64 64 "$2" --backend=cpu --tol=0.5 --out="$scratch/run" >"$scratch/log" 2>&1 ||
        { cat "$scratch/log" >&2 && return 1; }
}

# Prints the least and the median of each mode's figures, and how far they are above those of "off".
summarize() {
    echo "mode        samples          least      above         median      above   ($1)"
    for mode in "${@:2}"; do
        jq -rs '[length, min, sort[length / 2 | floor]] | @tsv' "$scratch/$mode" | sed "s/^/$mode /"
    done | awk 'NR == 1 { least = $3; median = $4 }
        { printf "%-11s %7d %14.10g %+9.4f%% %14.10g %+9.4f%%\n", $1, $2, $3, 100 * ($3 / least - 1), $4, 100 * ($4 / median - 1) }'
}

if [[ ${1-} == time && ${2-} =~ ^[1-9][0-9]*$ && $# -ge 3 ]]; then
    modes=(off profile trace off-again)
    for ((round = 0; round < $2; round++)); do
        for mode in "${modes[@]}"; do
            run "$mode" 2 "${@:3}"
            jq '.hpcg.set_seconds[]' "$scratch"/run/rochpcg_*.json >>"$scratch/$mode"
        done
    done
    summarize "seconds a set" "${modes[@]}"
elif [[ ${1-} == instructions && $# == 2 ]]; then
    modes=(off profile trace)
    for mode in "${modes[@]}"; do
        OMP_NUM_THREADS=1 run "$mode" 0 valgrind --tool=callgrind --toggle-collect=cg_solve \
            --callgrind-out-file="$scratch/counts" "$2"
        sed -n 's/^totals: //p' "$scratch/counts" >"$scratch/$mode"
    done
    summarize "instructions in CG" "${modes[@]}"
else
    sed -n '2,5s/^# \?//p' "$0" >&2
    exit 2
fi
