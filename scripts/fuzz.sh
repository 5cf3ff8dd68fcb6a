#!/usr/bin/env bash
# Fuzzes the readers named, or all, under ASan and UBSan. Needs jq, and clang with libFuzzer.
#
#   scripts/fuzz.sh SECONDS_EACH [hpcg_dat|options|filter|result|profile]...
#
# build/fuzz/READER/ keeps the corpus for the next run, the log, and any input that failed.
set -euo pipefail
cd "$(dirname "$0")/.."

if [[ ! ${1-} =~ ^[1-9][0-9]*$ ]]; then
    echo "Usage: scripts/fuzz.sh SECONDS_EACH [hpcg_dat|options|filter|result|profile]..." >&2
    exit 2
fi
seconds=$1
shift
(($#)) || set -- hpcg_dat options filter result profile
build=build/fuzz data=testing/data

# add_seeds READER FOLDER
add_seeds() {
    case $1 in
    hpcg_dat) cp $data/inputs/*.dat "$2" ;;
    options)
        local word words
        cut -f 3 $data/inputs/cases.tsv | awk -v to="$2" 'NR > 1 && $0 { printf "%s", $0 >(to "/case" NR) }'
        for command in '' net score report compare; do
            words=$($build/bin/rochpcg $command --help | grep -o -e '--[a-z-]*=\?')
            for word in $words; do
                printf %s "${command:-32} ${word/=/=1}" >"$2/seed$command$word"
            done
        done
        ;;
    filter) cp $data/*.filter "$2" ;;
    result) cp $data/result-*.json "$2" ;;
    profile) jq --compact-output '.paths |= .[:12]' $data/profile-format-1.json >"$2/seed" ;; # short, for speed
    esac
}

cmake -B $build --log-level=WARNING -DCMAKE_C_COMPILER=clang -DHPCG_FUZZ=ON -DHPCG_SANITIZE=address,undefined \
    -DHPCG_GPU=off -DHPCG_MPI=OFF -DHPCG_OPENMP=OFF -DCMAKE_BUILD_TYPE=None -DCMAKE_C_FLAGS='-O1 -g1'
cmake --build $build --parallel "$(nproc)" --target rochpcg "${@/#/fuzz_}"

status=0
for reader in "$@"; do
    folder=$build/$reader
    mkdir -p "$folder/corpus"
    add_seeds "$reader" "$folder/corpus"
    if "$build/testing/bin/fuzz_$reader" -max_total_time="$seconds" -timeout=10 -artifact_prefix="$folder/" \
        "$folder/corpus" 2>"$folder/log"; then
        echo "$reader: $(tail -n 1 "$folder/log")"
    else
        tail -n 40 "$folder/log"
        echo "$reader: FAILED"
        status=1
    fi
done
exit $status
