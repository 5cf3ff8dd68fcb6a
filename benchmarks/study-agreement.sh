#!/usr/bin/env bash
# Measures whether each point of a study rates as a launch of its own does, in alternating rounds.
# It exits with 1 if the means of a point differ by more than three standard errors and 1%. It needs jq.
# Run nothing else meanwhile.
#
#   benchmarks/study-agreement.sh ROCHPCG [RANKS [SIDES [SECONDS [ROUNDS]]]]
#
# The defaults are 2 ranks, the sides 48,96, and 5 rounds of 3 s, which take about four minutes on two cores.
# LAUNCH is the launcher up to its rank count, and OPTIONS go to both commands.
set -euo pipefail

program=${1:?usage: benchmarks/study-agreement.sh ROCHPCG [RANKS [SIDES [SECONDS [ROUNDS]]]]}
ranks=${2:-2} sides=${3:-48,96} seconds=${4:-3} rounds=${5:-5}
read -ra launch <<<"${LAUNCH:-mpirun --bind-to core -np}"
read -ra options <<<"${OPTIONS:-}"
export OMP_NUM_THREADS=${OMP_NUM_THREADS:-1} # or fewer ranks would take more threads when launched alone
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

study() {
    "${launch[@]}" "$ranks" "$program" study "${options[@]}" --sizes="$sides" --rank-counts="1,$ranks" \
        --rt="$seconds" --out="$folder" --json="$folder/result.json" >/dev/null
    jq -r '.study[] | "\(.local[0]) \(.ranks) study \(.rating_gflops)"' "$folder/result.json"
}

launches() {
    local side count
    for side in ${sides//,/ }; do
        for count in 1 "$ranks"; do
            "${launch[@]}" "$count" "$program" "${options[@]}" -n"$side" --rt="$seconds" --no-net \
                --out="$folder" --json="$folder/result.json" >/dev/null
            echo "$side $count alone $(jq .hpcg.rating_gflops "$folder/result.json")"
        done
    done
}

for ((round = 0; round < rounds; round++)); do
    if ((round % 2)); then
        launches
        study
    else
        study
        launches
    fi
done >"$folder/ratings"

awk '
    function mean(point, way) { return sum[point, way] / n[point, way] }
    function variance(point, way) { return (squares[point, way] - n[point, way] * mean(point, way) ^ 2) / (n[point, way] - 1) }
    {
        point = $1 "^3 on " $2
        if (!(point in known)) { known[point]; points[count++] = point }
        n[point, $3]++; sum[point, $3] += $4; squares[point, $3] += $4 ^ 2
    }
    END {
        for (i = 0; i < count; i++) {
            point = points[i]; study = mean(point, "study"); alone = mean(point, "alone")
            error = sqrt(variance(point, "study") / n[point, "study"] + variance(point, "alone") / n[point, "alone"]) / alone
            change = study / alone - 1
            differs = change ^ 2 > (3 * error) ^ 2 && change ^ 2 > 0.01 ^ 2
            printf "%s: %.4g GFLOP/s in the study, %.4g alone: %+.1f%% with a standard error of %.1f%%, which %s\n",
                point, study, alone, 100 * change, 100 * error, differs ? "DIFFERS" : "agrees"
            status = status || differs
        }
        exit status
    }' "$folder/ratings"
