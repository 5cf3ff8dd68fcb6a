#!/usr/bin/env bash
# An official run on an HPE Cray EX with 4 MI250X, so 8 GPUs, in each node. docs/building.md has the build, and the
# numbers for other nodes. docs/performance.md says where it has run.
#
#   sbatch --nodes=4 --account=... --partition=... slurm-cray.sh
#
# Load the modules that rochpcg was built with first, and put it on the PATH.
#SBATCH --job-name=rochpcg
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=8
#SBATCH --gpus-per-node=8
#SBATCH --exclusive
#SBATCH --mem=0
# The plan at the top of the output has the wall time to request. Add three minutes to it for the signal.
#SBATCH --time=00:50:00
# Two to three minutes before the limit, USR1 makes the ranks stop and write the finished sets. Without B: in
# front, it goes to the ranks that srun started, and not to this shell.
#SBATCH --signal=USR1@120
set -euo pipefail

# MPI aborts on this unless a craype-accel module was loaded for the build.
export MPICH_GPU_SUPPORT_ENABLED=1
# RCCL refuses to start without this on an MI300 or MI350 with older firmware.
export HSA_NO_SCRATCH_RECLAIM=1
problem=(--backend=gpu --mem=50% --rt=1860)

# Cray's MPICH chooses a rank's network adapter by its NUMA domain, and aborts if the rank spans several. So Slurm binds
# each to the 7 cores that jobs may use of one cache's 8. It sees all of its node's GPUs, and takes a near one.
srun --cpus-per-task=7 --threads-per-core=1 --cpu-bind=cores --gpu-bind=none --kill-on-bad-exit=1 \
    rochpcg "${problem[@]}" --out="results/$SLURM_JOB_ID"
