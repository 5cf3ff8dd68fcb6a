#!/usr/bin/env bash
# Times rochpcg history, with its page and JSON, on 365 made-up results of 2048 ranks, and checks what it finds.
# It exits with 1 if a case takes 15 s or 500 MB. It needs Node.js, jq and GNU time. Run nothing else meanwhile.
#
#   [BEFORE=ROCHPCG] benchmarks/history-speed.sh ROCHPCG [KIND:NODES...]
#
# The cases are check:256, run:256 and check:2048. The last has the largest node matrices, and takes 12 GB in TMPDIR.
# BEFORE names another build, which is timed first on the same files and may miss the limits.
set -euo pipefail

program=${1:?usage: benchmarks/history-speed.sh ROCHPCG [KIND:NODES...]}
shift
(($#)) || set -- check:256 run:256 check:2048
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

status=0
for case; do
    kind=${case%:*} nodes=${case#*:}
    rm -rf "$folder/results"
    mkdir "$folder/results"
    node "$(dirname "$0")/make-year.js" "$folder/results" "$kind" "$nodes" $((2048 / nodes))
    sync -f "$folder"
    for each in ${BEFORE:+"$BEFORE"} "$program"; do
        # The planted losses make the exit code 1.
        command time -q -o "$folder/time" -f '%e %U %S %M' \
            "$each" history "$folder/results" --out="$folder" --json="$folder/history.json" >/dev/null || (($? == 1))
        found=$(jq -r '[.findings[] | "\(.kind) \(.hosts | join(" "))"] | sort | join(", ")' "$folder/history.json")
        read -r wall user system kib <"$folder/time"
        echo "$each: $kind on $nodes nodes, $(du -sB MB "$folder/results" | cut -f1) of results: $wall s," \
            "CPU $user s user and $system s system, $((kib * 1024 / 1000000)) MB. Found: $found"
    done
    [[ $found == "drift node0009, step node0007" ]] && ((${wall%.*} < 15 && kib * 1024 < 500000000)) || status=1
done
exit $status
