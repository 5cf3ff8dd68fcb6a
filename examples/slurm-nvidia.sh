#!/usr/bin/env bash
# An official run on nodes with 4 NVIDIA GPUs each. docs/performance.md says where it has run.
# With Cray's MPICH, use slurm-cray.sh: it would abort with these unbound ranks.
#
#   sbatch --nodes=4 --account=... --partition=... slurm-nvidia.sh
#
# Load the modules that rochpcg was built with first, and put it on the PATH.
#SBATCH --job-name=rochpcg
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --exclusive
#SBATCH --mem=0
# The plan at the top of the output has the wall time to request. Add three minutes to it for the signal.
#SBATCH --time=00:50:00
# Two to three minutes before the limit, USR1 makes the ranks stop and write the finished sets. Without B: in
# front, it goes to the ranks that srun started, and not to this shell.
#SBATCH --signal=USR1@120
set -euo pipefail

# With --backend=gpu, a node that has lost its GPUs stops the job at once.
problem=(--backend=gpu --mem=50% --rt=1860)

# Slurm binds nothing: every rank sees all of its node's GPUs, takes one and moves near it. --gpus-per-task would hide
# the others, which a GPU-aware MPI needs to see.
# `srun --mpi=list` has the choices for --mpi: pmix for Open MPI, pmi2 for MPICH.
srun --mpi=pmix --cpu-bind=none --gpu-bind=none --kill-on-bad-exit=1 \
    rochpcg "${problem[@]}" --out="results/$SLURM_JOB_ID"
