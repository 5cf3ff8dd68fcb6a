#!/usr/bin/env bash
# Builds, tests and measures the GPU path on this host, and prints each schedule's time and one table. See docs/architecture.md.
set -uo pipefail

usage() {
    cat <<'END'
Usage: scripts/gpu-check.sh [options] [-- CMake options]

  --gpu=KIND       auto (default), hip, cuda or emulated
  --sizes=A,B      Local sizes to run (default: 256x256x256,512x512x288). Tuning and the peer use the last
  --pair-size=A    Local size of the two-rank run (default: 64x64x64)
  --runtime=S      Seconds of timed sets in each run (default: 10), and a fifth of that in each tuning run
  --peer=FILE      Another HPCG's executable, to run on the same problem
  --limit=S        Seconds for everything (default: 470)
  --out=DIR        Where the table, logs and results go (default: build/gpu-check/results)
END
}

refuse() {
    echo "gpu-check.sh: $*" >&2
    exit 2
}

root=$(cd "$(dirname "$0")/.." && pwd)
build=$root/build/gpu-check
gpu=auto size_list=256x256x256,512x512x288 pair_size=64x64x64 runtime=10 peer='' limit=470 out=$build/results
tunings=(ROCHPCG_GPU_BLOCK={128,512} ROCHPCG_GPU_GRAPHS=0 ROCHPCG_GPU_INTERLEAVE=0
    ROCHPCG_GPU_SCHEDULE={colours,flags,launches} ROCHPCG_GPU_PERIOD={0,72})
rows=() trials=() status=0

read_options() {
    while (($#)); do
        case $1 in
        --gpu=?*) gpu=${1#*=} ;;
        --sizes=?*) size_list=${1#*=} ;;
        --pair-size=?*) pair_size=${1#*=} ;;
        --runtime=?*) runtime=${1#*=} ;;
        --peer=?*) peer=$(realpath -m -- "${1#*=}") ;;
        --limit=?*) limit=${1#*=} ;;
        --out=?*) out=$(realpath -m -- "${1#*=}") ;;
        -h | --help) usage && exit ;;
        --) shift && break ;;
        *) refuse "cannot use '$1'. See --help" ;;
        esac
        shift
    done
    cmake_options=("$@")
    IFS=, read -ra sizes <<<"$size_list"
    local value
    for value in "${sizes[@]}" "$pair_size"; do
        [[ $value =~ ^[0-9]+x[0-9]+x[0-9]+$ ]] || refuse "'$value' is no size like 256x256x256"
    done
    for value in "$runtime" "$limit"; do
        [[ $value =~ ^(0|[1-9][0-9]{0,5})$ ]] || refuse "'$value' is no whole number of seconds"
    done
    [[ $gpu =~ ^(auto|hip|cuda|emulated)$ ]] || refuse "--gpu takes auto, hip, cuda or emulated"
    [[ -z $peer || (-f $peer && -x $peer) ]] || refuse "$peer is not an executable file"
}

# attempt NAME MOST_SECONDS COMMAND...
# Runs it in a new folder, within what is left of the limit. Sets name, folder, started, and trouble if it fails.
attempt() {
    local seconds=$((limit - SECONDS < $2 ? limit - SECONDS : $2))
    name=$1 started=$SECONDS trouble=
    folder=$run_folder/$(printf %02d ${#rows[@]})-${name//[^A-Za-z0-9]/-}
    echo "[$SECONDS s] $name" >&2
    mkdir "$folder"
    if ((seconds <= 0)); then
        trouble="no time was left"
        return 1
    fi
    (cd "$folder" && timeout --kill-after=5 $seconds "${@:3}") >"$folder/log.txt" 2>&1 </dev/null
    case $? in
    0) return 0 ;;
    124) trouble="stopped after $seconds s" ;;
    *) trouble="exit code $?" ;;
    esac
    tail -n 15 "$folder/log.txt" >&2
    return 1
}

row() {
    printf '%-32s %-7s %7s %9s %5s %7s %9s %8s  %s\n' "$@"
}

# record NOTE [GFLOPS ITERATIONS SETUP_SECONDS BANDWIDTH FRACTION], for the last attempt.
record() {
    local outcome=passed
    [[ -z $trouble ]] || outcome=FAILED status=1
    rows+=("$(row "$name" $outcome $((SECONDS - started)) "${2-}" "${3-}" "${4-}" "${5-}" "${6-}" "${trouble:-$1}")")
}

skip() {
    rows+=("$(row "$1" skipped '' '' '' '' '' '' "$2")")
}

cached() {
    sed -n "s/^$1:[A-Z]*=//p" "$build/CMakeCache.txt"
}

build_all() {
    local kit=()
    [[ ! -f $root/build/kit/kit.cmake ]] || kit=(-C "$root/build/kit/kit.cmake")
    attempt configure 60 cmake "${kit[@]}" -S "$root" -B "$build" -DBUILD_TEST=ON -DHPCG_GPU="$gpu" \
        "${cmake_options[@]}" && platform=$(sed -n 's/^-- GPU back end: //p' "$folder/log.txt")
    [[ ${platform-} != off* ]] || trouble="no GPU toolkit was found"
    record "${platform-}"
    [[ -z $trouble ]] || return
    attempt build 240 cmake --build "$build" --parallel "$(nproc)" --target rochpcg
    record ''
    [[ -z $trouble ]]
}

test_operations() {
    local suite=operations_on_gpu sanitizer
    [[ $platform != emulated* ]] || suite=operations
    local tests=("$build/testing/bin/$suite" '--gtest_filter=*gpu*')
    attempt "build the tests" 120 cmake --build "$build" --parallel "$(nproc)" --target $suite
    record ''
    [[ -z $trouble ]] || return

    attempt operations 60 "${tests[@]}"
    ! grep -qs SKIPPED "$folder/log.txt" || trouble="the tests found no usable GPU"
    record "$(grep -so '[0-9]* tests*\.$' "$folder/log.txt" | head -n 1)"

    # The tests check every status themselves, and a GPU-aware MPI makes calls that fail by design.
    local checks=(--error-exitcode 1 --report-api-errors no)
    sanitizer=$(PATH=$PATH:$(dirname "$(cached CMAKE_CUDA_COMPILER)") command -v compute-sanitizer)
    if [[ $platform != cuda* || -z $sanitizer ]]; then
        skip compute-sanitizer "needs an NVIDIA build and that tool"
    elif ! attempt compute-sanitizer 60 "$sanitizer" "${checks[@]}" "${tests[0]}" '--gtest_filter=*gpu*-Flags*Random*' &&
        grep -qs 'Device not supported' "$folder/log.txt"; then
        skip compute-sanitizer "it does not support this device"
    else
        record ''
    fi
}

# Prints the fields of record from a result file. CMake reads the JSON, since a bare host has no jq.
figures_of() {
    cat >"$build/figures.cmake" <<'END'
file(READ "${RESULT}" text)
foreach(key rating_gflops iterations setup_seconds optimize_seconds bandwidth_gbs fraction_of_limit)
    string(JSON value GET "${text}" hpcg ${key})
    list(APPEND values ${value})
endforeach()
string(JSON device GET "${text}" ranks 0 device)
message("${values};${device}")
END
    cmake -DRESULT="$1" -P "$build/figures.cmake" 2>&1 |
        awk -F';' 'NF == 7 { printf "%.4g %d %.3f %.1f %.3f %s\n", $1, $2, $3 + $4, $5, $6, $7 }'
}

# A line for each trial of a sweep schedule.
trials_of() {
    cat >"$build/trials.cmake" <<'END'
file(READ "${RESULT}" text)
foreach(level RANGE 3)
    string(JSON chosen GET "${text}" hpcg levels ${level} schedule)
    string(JSON trials GET "${text}" hpcg levels ${level} schedule_trials)
    foreach(index RANGE 31)
        string(JSON name ERROR_VARIABLE absent GET "${trials}" ${index} name)
        if(NOT absent)
            string(JSON seconds GET "${trials}" ${index} seconds)
            message("${level};${seconds};${name};${chosen}")
        endif()
    endforeach()
endforeach()
END
    cmake -DRESULT="$1" -P "$build/trials.cmake" 2>&1 |
        awk -F';' 'NF == 4 { printf "  level %d %10.4g ms  %-7s %s\n", $1, 1e3 * $2, $3 == $4 ? "chosen" : "", $3 }'
}

# benchmark NAME MOST_SECONDS NOTE COMMAND... Without --tol, exit code 0 means VALID.
benchmark() {
    local figures=()
    if attempt "$1" "$2" "${@:4}" --backend=gpu --json=result.json; then
        read -ra figures < <(figures_of "$folder/result.json") || trouble="cannot read result.json"
        trials+=("" "$1" "$(trials_of "$folder/result.json")")
        ! grep -q schedule_dropped "$folder/result.json" || trouble="a schedule gave other bits"
    fi
    ((${#figures[@]} <= 5)) || device=${figures[*]:5}
    record "$3" "${figures[@]:0:5}"
}

# The library refuses two ranks on one card, unless it takes them for two hosts. They then talk through sockets.
run_pair_over_nccl() {
    local rank
    read -ra rank <<<"${pair_size//x/ } 0 --dev=0,0 --no-net --transport=nccl"
    if "$2" --version | grep -q '^Transports: .*CCL'; then
        benchmark "two ranks over NCCL" 60 "VALID, on one card" \
            "$1" -n 1 env NCCL_HOSTID=first "$2" "${rank[@]}" --backend=gpu --json=result.json : \
            -n 1 env NCCL_HOSTID=second "$2" "${rank[@]}"
    else
        skip "two ranks over NCCL" "built without NCCL or RCCL"
    fi
}

run_benchmarks() {
    local size tuning launcher program=$build/bin/rochpcg
    launcher=$(cached MPIEXEC_EXECUTABLE)
    # shellcheck disable=SC2086 # a size becomes three words
    {
        if [[ $launcher ]]; then
            benchmark "two ranks, $pair_size" 60 "VALID, on one card" \
                "$launcher" -n 2 "$program" ${pair_size//x/ } 0 --dev=0,0 --no-net
            run_pair_over_nccl "$launcher" "$program"
        else
            skip "two ranks, $pair_size" "built without MPI"
        fi
        for size in "${sizes[@]}"; do
            benchmark "$size" $((120 + runtime)) VALID "$program" ${size//x/ } "$runtime"
        done
        # A tolerance that is met at once leaves out the reference phase, and gives sets of 50 iterations.
        for tuning in '' "${tunings[@]}"; do
            benchmark "${tuning:-default tuning}" $((30 + runtime)) "not validated" \
                env $tuning "$program" ${size//x/ } $((runtime / 5)) --tol=0.9
        done
    }
}

# Peers differ in whether they read their options or hpcg.dat, and in where they print the rating.
run_peer() {
    local nx ny nz rating=''
    IFS=x read -r nx ny nz <<<"${sizes[-1]}"
    # shellcheck disable=SC2016
    if attempt "peer, ${sizes[-1]}" "$limit" sh -c \
        'printf "HPCG\ninput\n%s %s %s\n%s\n" "$@" >hpcg.dat && exec "$0" --nx="$1" --ny="$2" --nz="$3" --rt="$4"' \
        "$peer" "$nx" "$ny" "$nz" "$runtime"; then
        rating=$(sed -n 's/.*result is VALID with a GFLOP\/s rating of[=: ]*//p' "$folder"/*.txt | head -n 1)
        [[ $rating ]] || trouble="it gave no VALID rating"
    fi
    record VALID "$rating"
}

read_options "$@"
mkdir -p "$out" && run_folder=$(mktemp -d "$out/$(date +%F_%H-%M-%S)_XXX") || exit 2
export LC_ALL=C OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe

if build_all; then
    test_operations
    run_benchmarks
fi
[[ -z $peer ]] || run_peer

{
    ((${#trials[@]} == 0)) || printf '%s\n' "Each schedule's time, by step" "${trials[@]}" ''
    echo "Device: ${device:-unknown}"
    row step outcome seconds GFLOP/s iter. 'setup s' 'read GB/s' 'of limit' note
    printf '%s\n' "${rows[@]}"
    [[ $gpu != emulated ]] || echo "These figures are the emulator's, and say nothing about a GPU."
} | tee "$run_folder/table.txt"
echo "The logs and results are in $run_folder"
exit $status
