#!/usr/bin/env bash
# Runs a build's tests. Then says how many were skipped for each reason, since ctest shows a suite as passed if one of
# its tests did.
#
#   scripts/run-tests.sh BUILD_FOLDER [CTEST_OPTION...]
set -euo pipefail

ctest --test-dir "$1" --parallel "$(nproc)" --output-on-failure --no-tests=error "${@:2}"
log=$1/Testing/Temporary/LastTest.log
[[ ! -f $log ]] || awk '
    /^[0-9]+\/[0-9]+ Test: / { suite = $3 }
    gives_reason { reason = $0; gives_reason = 0 }
    /: Skipped$/ { gives_reason = 1 }
    /^\[  SKIPPED \] .* \([0-9]+ ms\)$/ { count[suite ": " reason]++ }
    END { for (key in count) print "SKIPPED " count[key] " of " key }' "$log"
