#!/usr/bin/env bash
# A nightly job: checks every node, runs HPCG for a minute, and holds both against the nights before.
# It fails, and so Slurm mails, if a node fails or anything is worse than its past. See docs/nightly.md.
#
#   sbatch --nodes=240-256 --account=... --partition=... --mail-user=... slurm-nightly.sh
#
# rochpcg must be on the PATH. The launcher's options are those of slurm-amd.sh and slurm-nvidia.sh.
#SBATCH --job-name=rochpcg-nightly
#SBATCH --ntasks-per-node=8
#SBATCH --gpus-per-node=8
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --time=00:30:00
#SBATCH --mail-type=FAIL,TIME_LIMIT
set -u

results=${RESULTS:-nightly}
read -ra check_options <<<"${CHECK_OPTIONS:-}" # the site's limits, such as --min-gflops=600
read -ra run_options <<<"${RUN_OPTIONS:---backend=gpu --mem=25% --rt=60}"
since=${SINCE:-$(date -u -d '90 days ago' +%F)}
export HSA_NO_SCRATCH_RECLAIM=1 # for RCCL on an MI300 or MI350 with older firmware
launch=(srun --mpi=pmix --cpu-bind=none --gpu-bind=none)

mkdir -p "$results/check" || exit
# The first night has no past.
if compgen -G "$results/check/*.json" >/dev/null; then
    check_options+=(--baseline="$results/check")
fi

# A check that dies must not leave last night's list of hosts.
rm -f "$results/bad-hosts.txt"
"${launch[@]}" rochpcg check "${check_options[@]}" --out="$results/check" \
    --bad-hosts="$results/bad-hosts.txt" --prometheus="$results/rochpcg.prom"
status=$?

# A bad node would set the pace of the whole job. Some counts of nodes, such as 241, have no legal process grid.
if ((status == 0)); then
    "${launch[@]}" --kill-on-bad-exit=1 rochpcg --allow-idle "${run_options[@]}" --out="$results/run"
    status=$?
fi

rochpcg history "$results"/*/ --since="$since" --out="$results" --json="$results/history.json"
history_status=$?
exit $((status ? status : history_status))
