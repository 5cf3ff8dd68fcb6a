#!/usr/bin/env bash
# Checks a healthy test cluster again and again, and counts the checks that name a slow link. It exits with 1 if any does.
# The hosts share this machine's processors, which must never make a link slow. It needs jq, and what cluster.sh needs.
#
#   benchmarks/healthy-links.sh ROCHPCG [CHECKS [HOSTS [CHECK_OPTION...]]]
#
# The default is 20 checks of 4 hosts, with --time=6.
set -euo pipefail

program=$(realpath "${1:?usage: benchmarks/healthy-links.sh ROCHPCG [CHECKS [HOSTS [CHECK_OPTION...]]]}")
checks=${2:-20} hosts=${3:-4}
cluster=$(realpath "$(dirname "$0")/../testing/cluster/cluster.sh")
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"

accusing=0
for number in $(seq "$checks"); do
    # A node may fail or be untested for other reasons, which gives exit code 1.
    "$cluster" "$hosts" "launch 1 $(printf '%q ' "$program" check --backend=cpu --nx=16 --time=6 --json="$number.json" "${@:4}")" \
        >log 2>&1 || (($? == 1)) || { cat log >&2 && exit 2; }
    jq -r --arg number "$number" '"check \($number): links \([.host_links[] | .reason // .verdict] | join(" "))",
        (.findings[] | select(.kind == "slow_link") | .text)' "$number.json"
    jq -e 'all(.findings[]; .kind != "slow_link")' "$number.json" >/dev/null || ((++accusing))
done
echo "$accusing of $checks checks of $hosts healthy hosts named a slow link."
((accusing == 0))
