#!/usr/bin/env bash
# Compares rochpcg net with the OSU micro-benchmarks on two ranks, with their options matched as docs/network.md says.
#
#   scripts/compare-osu.sh OSU_FOLDER [ROCHPCG [ROUNDS]]
#
# OSU_FOLDER holds the programs at any depth, built with the same MPI. Each runs with its defaults, and again
# "matched" to what rochpcg does. The programs take turns, and each figure is the median of the rounds,
# with the quartiles of a ratio in brackets. LAUNCH replaces "mpirun -n 2 --bind-to core".
set -euo pipefail

osu=${1:?name the folder of the OSU programs}
rochpcg=${2:-$(dirname "$0")/../build/release/bin/rochpcg}
rounds=${3:-9}
read -ra launch <<<"${LAUNCH:-mpirun -n 2 --bind-to core}"
sizes=(8 65536 4194304)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

measure() {
    "${launch[@]}" "$rochpcg" net --backend=cpu --out="$work" --json="$work/net.json" "$@" >/dev/null
}

# last_row COLUMN PROGRAM [OPTION...]
last_row() {
    local program
    program=$(find "$osu" -name "$2" -type f -print -quit)
    "${launch[@]}" "${program:?$osu holds no $2}" "${@:3}" | awk -v column="$1" 'NF { value = $column } END { print value }'
}

# compare FIGURE BYTES QUERY COLUMN MATCHED_COLUMN MATCHED_OPTIONS PROGRAM [OPTION...]
# QUERY takes the figure from rochpcg's last result.
compare() {
    local plain matched options
    read -ra options <<<"$6"
    plain=$(last_row "$4" "${@:7}")
    # rochpcg asks for MPI_THREAD_FUNNELED, at which Open MPI takes locks.
    matched=$(OMPI_MPI_THREAD_LEVEL=1 last_row "$5" "${@:7}" "${options[@]}")
    jq --arg figure "$1" --argjson bytes "$2" --argjson plain "$plain" --argjson matched "$matched" \
        "\$ARGS.named + {own: ($3)}" "$work/net.json" >>"$work/all"
}

# compare_collective NAME PROGRAM BYTES OSU_BYTES [MATCHED_OPTION...]
compare_collective() {
    compare "$1 (usec)" "$3" ".collectives[] | select(.name == \"$1\").time_usec" 2 4 "-f ${*:5}" "$2" -m "$4:$4"
}

for ((round = 1; round <= rounds; round++)); do
    echo "Round $round of $rounds" >&2
    measure rma --net-time=5
    for bytes in "${sizes[@]}"; do
        compare 'put and flush (usec)' "$bytes" \
            ".rma[] | select(.name == \"put, completion\" and .sync == \"flush\" and .bytes == $bytes).time_usec" \
            2 2 '' osu_put_latency -w allocate -s flush -m "$bytes:$bytes"
    done
    for bytes in "${sizes[@]}"; do
        measure sweep --min-bytes="$bytes" --max-bytes="$bytes" --net-time=3
        compare 'latency (usec)' "$bytes" '.sweep[0].one_way_usec' 2 2 '' osu_latency -m "$bytes:$bytes"
        compare 'stream (MB/s)' "$bytes" '.sweep[0].stream_MBps' 2 2 '-b multiple' osu_bw -m "$bytes:$bytes"
        measure collectives --min-bytes="$bytes" --max-bytes="$bytes" --net-time=2
        compare_collective allreduce osu_allreduce "$bytes" "$bytes" -T mpi_float
        compare_collective broadcast osu_bcast "$bytes" "$bytes"
        # OSU's size is that of one rank's block.
        compare_collective allgather osu_allgather "$bytes" $((bytes / 2))
        compare_collective alltoall osu_alltoall "$bytes" $((bytes / 2))
    done
    compare 'barrier (usec)' 0 '.collectives[] | select(.name == "barrier").time_usec' 1 3 -f osu_barrier
done

# A machine's speed drifts, so each ratio is between runs of one round.
echo '| Figure | Bytes | rochpcg | Ratio to OSU | Ratio to OSU, matched |'
echo '|---|--:|--:|--:|--:|'
jq --slurp --raw-output '
    def quantile($share): sort | ((length - 1) * $share) as $place | (.[$place | floor] + .[$place | ceil]) / 2;
    def short: if . >= 100 then round else . * 1000 | round / 1000 end;
    def ratio($share): quantile($share) * 100 | round / 100;
    def ratios(osu): map(.own / osu) | "\(ratio(0.5)) (\(ratio(0.25)) to \(ratio(0.75)))";
    group_by([.figure, .bytes])[] |
    [.[0].figure, .[0].bytes, (map(.own) | quantile(0.5) | short), ratios(.plain), ratios(.matched)] |
    "| \(join(" | ")) |"
' "$work/all"
