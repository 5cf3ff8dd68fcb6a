#!/usr/bin/env bash
# Times report, compare and history on two made-up results of 4 ranks and of 100,000, for one build or several in turn.
# It needs Node.js and GNU time. Run nothing else meanwhile.
#
#   [ROUNDS=5] benchmarks/stored-speed.sh ROCHPCG...
#
# Each line has the median wall time of the rounds, and that round's CPU time and memory. A round of 4 ranks is the mean
# of 50 calls.
set -euo pipefail

(($#)) || { echo "usage: benchmarks/stored-speed.sh ROCHPCG..." >&2 && exit 2; }
programs=("$@") rounds=${ROUNDS:-5}
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

# Appends one line of figures to a file. An exit code of 1 is a verdict.
time_calls() {
    local file=$1 calls=$2
    shift 2
    # shellcheck disable=SC2016
    command time -q -a -o "$file" -f '%e %U %S %M' \
        bash -c 'for _ in $(seq "$0"); do "$@" >/dev/null || (($? == 1)) || exit 2; done' "$calls" "$@"
}

for case in run:1:4:50 check:1:4:50 run:12500:8:1 check:12500:8:1; do
    IFS=: read -r kind nodes per_node calls <<<"$case"
    rm -rf "$folder/results"
    mkdir "$folder/results"
    node "$(dirname "$0")/make-year.js" "$folder/results" "$kind" "$nodes" "$per_node" 3
    # The first night lacks a node.
    files=("$folder"/results/*-0[23].json)
    for command in report compare history; do
        case $command in
        report) arguments=("${files[0]}" --html="$folder/page.html") ;;
        compare) arguments=("${files[@]}" --json="$folder/out.json") ;;
        history) arguments=("${files[@]}" --html="$folder/page.html") ;;
        esac
        for _ in $(seq "$rounds"); do
            for i in "${!programs[@]}"; do
                time_calls "$folder/times$i" "$calls" "${programs[i]}" "$command" "${arguments[@]}"
            done
        done
        for i in "${!programs[@]}"; do
            sort -n "$folder/times$i" | awk -v middle=$(((rounds + 1) / 2)) -v calls="$calls" -v program="${programs[i]}" \
                -v what="$command, $kind of $((nodes * per_node)) ranks" 'NR == middle {
                    printf "%-32s %8.4f s  CPU %8.4f s  %5d MB  %s\n", what, $1 / calls, ($2 + $3) / calls, $4 * 1024 / 1e6, program }'
            rm "$folder/times$i"
        done
    done
done
