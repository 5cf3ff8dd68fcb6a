#!/bin/bash
# Checks a node after each job, and drains it if it fails. For nodes that jobs get whole: the check uses every device.
#
#   Epilog=/etc/slurm/slurm-epilog.sh        in slurm.conf
#
# Put the site's settings into slurm-epilog.conf beside this file. The launcher's options are Open MPI's.
# Run by hand, it only says what it would do.
set -u
PATH=/usr/local/bin:/usr/bin:/bin # Slurm gives an epilog none

rochpcg=rochpcg
launcher=(mpirun --allow-run-as-root --bind-to none -np 8) # one rank for each GPU
options=(--time=30)                                        # and the site's limits, such as --min-gflops=600
results=/var/log/rochpcg
kept_results=200
gauges= # rochpcg.prom among the results, or a file in the folder of the node exporter's textfile collector
time_limit=240
settings=${BASH_SOURCE[0]%.sh}.conf
# shellcheck source=/dev/null
[[ ! -e $settings ]] || source "$settings"
gauges=${gauges:-$results/rochpcg.prom}

# If this fails, so does the epilog, and then Slurm drains the node by itself.
drain() {
    local reason="rochpcg: ${1//\"/}"
    if [[ -z ${SLURMD_NODENAME-} ]]; then
        echo "This would drain the node: $reason"
        exit 1
    fi
    scontrol update NodeName="$SLURMD_NODENAME" State=DRAIN Reason="${reason:0:200}"
    exit
}

# A mistake in the settings must not drain the whole machine.
blame_settings() {
    logger -t rochpcg "$1"
    [[ -n ${SLURMD_NODENAME-} ]] || echo "This would drain nothing: $1"
    exit 0
}

# Without the job's variables, which would hide GPUs and make the launcher ask Slurm for a job that has ended.
clean() {
    timeout --kill-after=20 "$time_limit" env -i PATH="$PATH" HOME="$work" TMPDIR="$work" "$@" 2>&1 </dev/null
}

# The check writes into a folder of its own, so that a full log folder cannot keep it from its verdict.
work=$(mktemp -d) || work=$(mktemp -d -p /dev/shm) || drain "there is no room for temporary files"
trap 'rm -rf "$work"' EXIT
log=$(clean "${launcher[@]}" "$rochpcg" check "${options[@]}" --out="$work/out" --prometheus="$work/gauges")
status=$?

# keep FILE TARGET: whole or not at all
keep() {
    [[ ! -s $1 ]] || { install -m 644 "$1" "$2.new" && mv "$2.new" "$2"; } || {
        rm -f "$2.new"
        logger -t rochpcg "cannot write $2"
    }
}

mkdir -p "$results"
for ending in json html; do
    printf '%s\0' "$results"/rochpcg_2*."$ending" | head -z -n "-$((kept_results - 1))" | xargs -0 rm -f
done
echo "$log" >"$work/last.log"
keep "$work/gauges" "$gauges"
for file in "$work/last.log" "$work"/out/rochpcg_*; do
    keep "$file" "$results/${file##*/}"
done
((status != 0)) || exit 0

# A node's causes stand on the lines after its verdict. A baseline that does not fit is the site's to mend.
causes=$(sed -n '/^ *\(failed\|untested\) /,/^$/s/^      \([a-z]\)/\1/p' <<<"$log")
own_cause=$(grep -v -m 1 '^untested: It could not be compared with the baseline' <<<"$causes")
[[ -z $own_cause ]] || drain "$own_cause"
[[ -z $causes ]] || blame_settings "$causes"

# There is no verdict. That is the node's fault, unless the options or the launcher's are refused.
error=$(grep -m 1 '^rochpcg: ' <<<"$log")
if ((status == 2)) && [[ $error != *"$work"* ]]; then
    blame_settings "the check refused its settings: $error"
elif ((status != 124 && status != 137)) && ! trial=$(clean "${launcher[@]}" "$rochpcg" --version); then
    blame_settings "the launcher refused its settings: $(grep -v '^-*$' <<<"$trial" | head -n 2 | paste -sd' ')"
fi
drain "no verdict, exit code $status. ${error#rochpcg: }"
