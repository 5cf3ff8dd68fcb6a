#!/usr/bin/env bash
# Tries `rochpcg check` with the programs that it is meant to feed: the epilog example under a one-node Slurm of its
# own, the gauges with promtool, and the ReFrame example.
#
#   scripts/check-operator-examples.sh BUILD_FOLDER
#
# Needs root, a build with Open MPI and the tests, and the package group ci-operator. ReFrame has no Debian package:
# put it on the PATH with `pip install reframe-hpc`, or its part is skipped.
set -euo pipefail

rochpcg=$(realpath "${1:?give the build folder}/bin/rochpcg")
mock_node=$(realpath "$1/testing/bin/libmock_node.so")
examples=$(realpath "$(dirname "$0")/../examples")
work=$(mktemp -d)
chmod 755 "$work" # as munged demands
node=$(hostname -s)
small_check=(--time=2 --nx=16 --backend=cpu)
daemons=()
export SLURM_CONF=$work/slurm.conf PATH=$PATH:/usr/sbin

finish() {
    local status=$?
    ((status == 0)) || tail -n 20 "$work"/*.log "$work"/results/*.log >&2 || true
    ((${#daemons[@]} == 0)) || kill "${daemons[@]}" || true
    wait
    rm -rf "$work"
}
trap finish EXIT

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

free_port() {
    python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])'
}

start_slurm() {
    mungekey --create --keyfile="$work/munge.key"
    munged --foreground --key-file="$work/munge.key" --socket="$work/munge.socket" --pid-file="$work/munge.pid" \
        --seed-file="$work/munge.seed" &>"$work/munge.log" &
    daemons+=($!)
    cat >"$SLURM_CONF" <<END
ClusterName=trial
SlurmctldHost=$node(127.0.0.1)
SlurmctldPort=$(free_port)
SlurmdPort=$(free_port)
AuthInfo=socket=$work/munge.socket
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
ProctrackType=proctrack/linuxproc
MailProg=/bin/true
Epilog=$work/slurm-epilog.sh
NodeName=$node NodeAddr=127.0.0.1 CPUs=1
PartitionName=all Nodes=$node Default=YES
END
    mkdir "$work/state" "$work/spool"
    until [[ -S $work/munge.socket ]]; do
        kill -0 "${daemons[0]}"
        sleep 0.1
    done
    slurmctld -D &>"$work/slurmctld.log" &
    daemons+=($!)
    slurmd -D &>"$work/slurmd.log" &
    daemons+=($!)
    await_state idle
}

await_state() {
    local state
    for _ in {1..240}; do
        state=$(sinfo --noheader --format=%T 2>/dev/null) || true
        [[ $state != "$1" ]] || return 0
        sleep 0.5
    done
    fail "the node is '$state', not $1"
}

# run_job_with_epilog CHECK_OPTIONS STATE_AFTERWARDS [SETTING]
run_job_with_epilog() {
    cat >"$work/slurm-epilog.conf" <<END
export SLURM_CONF=$SLURM_CONF
rochpcg=$rochpcg
launcher=(env OMP_NUM_THREADS=1 mpirun --allow-run-as-root --bind-to none -np 1)
options=($1)
results=$work/results
gauges=$work/results/rochpcg.prom
logger() { echo "\$*" >$work/results/system.log; }
${3-}
END
    rm -rf "$work/results"
    sbatch --quiet --wait --output=/dev/null --wrap=true
    await_state "$2"
    [[ -s $work/results/last.log ]] || fail "the epilog did not run"
}

# run_reframe OPTION...
run_reframe() {
    (cd "$work" && HOME=$work OMP_NUM_THREADS=1 reframe -c "$examples/reframe_check.py" -r --report-file="$work/reframe.json" \
        -S executable="$rochpcg" -S seconds=2 -S executable_opts=--nx=16,--backend=cpu "$@") &>"$work/reframe.log"
}

cp "$examples/slurm-epilog.sh" "$work"
start_slurm

run_job_with_epilog "${small_check[*]}" idle
grep '^Check: 0 failed, 0 untested and 1 passed' "$work/results/last.log"
promtool check metrics <"$work/results/rochpcg.prom"

run_job_with_epilog --no-such-option idle
grep 'refused its settings' "$work/results/system.log"

run_job_with_epilog "${small_check[*]}" idle 'launcher=(mpirun --allow-run-as-root -np 9999)'
grep 'launcher refused its settings' "$work/results/system.log"

run_job_with_epilog "${small_check[*]} --min-gflops=1e6 --bad-hosts=$work/bad-hosts" drained
sinfo --noheader --format='%T: %E' | grep 'rochpcg: slow_rank .*--min-gflops'
promtool check metrics <"$work/results/rochpcg.prom"
[[ $(scontrol show hostnames "$(<"$work/bad-hosts")") == "$node"* ]] || fail "scontrol does not take the list of hosts"

scontrol update NodeName="$node" State=RESUME
run_job_with_epilog "--time=60 --nx=16 --backend=cpu" drained time_limit=2
sinfo --noheader --format='%T: %E' | grep 'rochpcg: '

# A host name that needs every escape.
OMP_NUM_THREADS=1 LD_PRELOAD=$mock_node MOCK_HOST=$'a"b\\c\n<d>,e\xff' "$rochpcg" check "${small_check[@]}" \
    --out="$work/odd" --prometheus="$work/odd.prom" &>"$work/odd.log"
promtool check metrics <"$work/odd.prom"
echo "The epilog and the gauges work."

if ! command -v reframe >/dev/null; then
    echo "SKIPPED the ReFrame example: there is no reframe"
    exit
fi
run_reframe || fail "ReFrame fails a sound node"
grep 'slowest_node' "$work/reframe.log"
! run_reframe -S min_gflops=1e6 || fail "ReFrame passes a slow node"
grep -m 1 'sanity error: .*--min-gflops' "$work/reframe.log"
echo "The ReFrame example works."
