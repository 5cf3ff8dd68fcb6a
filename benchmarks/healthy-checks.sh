#!/usr/bin/env bash
# Counts how often `rochpcg check` passes a healthy test cluster of two hosts, with a processor each and nothing mocked.
# The target is every time. It needs a quiet machine, and the privilege that testing/cluster/cluster.sh does.
#
#   benchmarks/healthy-checks.sh ROCHPCG [CHECKS [SECONDS]]
set -euo pipefail

ROCHPCG=$(realpath "${1:?give the program}")
export ROCHPCG CHECK_SECONDS=${3:-10}
checks=${2:-20}
cluster=$(realpath "$(dirname "$0")/../testing/cluster/cluster.sh")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

passed=0
for ((check = 1; check <= checks; check++)); do
    status=0
    # shellcheck disable=SC2016
    "$cluster" 2 'export CPU_n0=$(processor_of n0) CPU_n1=$(processor_of n1)
        launch 1 sh -c "exec taskset -c \$(printenv CPU_\$(hostname)) $ROCHPCG check --backend=cpu --time=$CHECK_SECONDS"' \
        >log 2>&1 || status=$?
    ((status != 77)) || { cat log; exit 77; }
    ((status != 0)) || ((++passed))
    echo "$(grep '^Check: ' log) Retests: $(grep -c 'again, to confirm' log)"
    ((status == 0)) || cat log
done
echo "$passed of $checks checks passed."
((passed == checks))
