#!/usr/bin/env bash
# Measures the CPU path against its yardsticks, as medians of alternating runs. Run nothing else meanwhile.
#
#   benchmarks/cpu-speed.sh [OPTION...] ROCHPCG
#
#   --size=N           side of each rank's cube (128)
#   --ranks=N          one for each core (2)
#   --rounds=N         runs of each kind (3)
#   --reference=FILE   also run this reference HPCG executable
#   --mkl=FILE         also run this mkl-iteration, one process on each core
#   --threads          also run the same global problem on one rank with a thread on each core
#   --second-size=N    also run this size, and compare the time per row
#   --kernels=NAME     also run with ROCHPCG_CPU_KERNELS=NAME
#
# The first run is validated, and gives the iterations per set. If that is 50, the others pass --tol=1, which
# skips the untimed phases and runs the same timed set. MPIEXEC overrides "mpirun --bind-to core".
set -euo pipefail

size=128 ranks=2 rounds=3 program=
declare -A other
usage() {
    sed -n '2,/^set /{/^#/s/^# \?//p}' "$0" >&2
    exit 2
}
for argument in "$@"; do
    value=${argument#*=}
    case $argument in
    --size=*) size=$value ;;
    --ranks=*) ranks=$value ;;
    --rounds=*) rounds=$value ;;
    --reference=*) other[reference]=$(realpath -e "$value") ;;
    --mkl=*) other[mkl]=$(realpath -e "$value") ;;
    --threads) other[threads]=1 ;;
    --second-size=*) other[second_size]=$value ;;
    --kernels=*) other[kernels]=$value ;;
    -*) usage ;;
    *) program=$(realpath -e "$argument") ;;
    esac
done
[[ $program && "$size $ranks $rounds ${other[second_size]-1}" =~ ^([1-9][0-9]*\ ?){4}$ ]] || usage

read -ra launch <<<"${MPIEXEC:-mpirun --bind-to core} -n $ranks"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export OMP_NUM_THREADS=1
shortcut=()

# record NAME VALUE
record() {
    echo "$2" >>"$1.figures"
    printf '  %-22s %.4g\n' "$1" "$2"
}

median() {
    jq -s 'sort | (.[(length - 1) / 2 | floor] + .[length / 2 | floor]) / 2' "$1.figures"
}

# run_ours NAME COMMAND...
run_ours() {
    "${@:2}" --backend=cpu --rt=0 --no-net --json=result.json "${shortcut[@]}" >output.txt
    record "$1" "$(jq .hpcg.rating_gflops result.json)"
    record "$1.nsec_per_row" "$(jq '.hpcg | 1e9 * .seconds / .iterations / .equations' result.json)"
}

run_main() {
    run_ours rating "${launch[@]}" "$program" "$size" "$size" "$size"
    record bandwidth_gbs "$(jq .hpcg.bandwidth_gbs result.json)"
    record fraction_of_limit "$(jq .hpcg.fraction_of_limit result.json)"
    record setup_share "$(jq '.hpcg | (.setup_seconds + .optimize_seconds) / .seconds' result.json)"
    [[ -e validated.json ]] || cp result.json validated.json
    jq -e .hpcg.valid validated.json >/dev/null
    (($(jq .hpcg.iterations validated.json) != 50)) || shortcut=(--tol=1)
}

run_other() {
    local value=${other[$1]} global
    case $1 in
    reference)
        rm -f HPCG-Benchmark*
        "${launch[@]}" "$value" --nx="$size" --ny="$size" --nz="$size" --rt=0
        record reference "$(sed -n 's/.*is VALID with a GFLOP\/s rating of=//p' HPCG-Benchmark*)"
        ;;
    mkl) # The slowest process sets the pace of a parallel run.
        record mkl "$("${launch[@]}" "$value" "$size" | cut -d' ' -f1 | jq -s 'min * length')"
        ;;
    threads)
        read -ra global < <(jq -r '.plan.global | join(" ")' validated.json)
        run_ours threads env OMP_NUM_THREADS="$ranks" OMP_PROC_BIND=true "$program" "${global[@]}"
        ;;
    second_size) run_ours second_size "${launch[@]}" "$program" "$value" "$value" "$value" ;;
    kernels) run_ours kernels env ROCHPCG_CPU_KERNELS="$value" "${launch[@]}" "$program" "$size" "$size" "$size" ;;
    esac
}

for ((round = 1; round <= rounds; round++)); do
    echo "Round $round"
    run_main
    for kind in "${!other[@]}"; do
        run_other "$kind"
    done
done

# show LABEL NAME [DIVISOR_NAME]
show() {
    [[ -e $2.figures && -e ${3-$2}.figures ]] || return 0
    printf '%-44s %.3f\n' "$1" "$(jq -n "$(median "$2") / $(if (($# == 3)); then median "$3"; else echo 1; fi)")"
}
printf '\nMedians of %d rounds at %d^3 on %d ranks\n' "$rounds" "$size" "$ranks"
show 'Rating, GFLOP/s' rating
show 'Read bandwidth, GB/s' bandwidth_gbs
show 'Rating / limit' fraction_of_limit
show 'Rating / reference HPCG' rating reference
show 'Rating / MKL' rating mkl
show 'Threads / ranks' threads rating
show "Time per row at ${other[second_size]-}^3 / at $size^3" {second_size,rating}.nsec_per_row
show "Kernels ${other[kernels]-} / default" kernels rating
show 'Setup and optimize / one set' setup_share
jq -r '.hpcg | "Iterations per set: \(.iterations)", "Reference phase: \(.reference_seconds / .seconds * 100 | round / 100) sets",
    "Peak memory: \(.peak_bytes_per_rank / pow($size; 3) | round) bytes per row"' --argjson size "$size" validated.json
