#!/usr/bin/env bash
#SBATCH --job-name=agrisim
#SBATCH --array=0-15
#SBATCH --cpus-per-task=8
#SBATCH --mem-per-cpu=1G
#SBATCH --time=01:00:00
#SBATCH --requeue
#
# Sixteen jobs fill one folder. With agrisim on the PATH:
#
#     sbatch examples/slurm_array.sh --n 100000 --out /scratch/$USER/beets
#
# Submit it again after a time-out or a lost node: each job renders only what its share still lacks.
set -euo pipefail

exec agrisim render --shard "${SLURM_ARRAY_TASK_ID:-0}/${SLURM_ARRAY_TASK_COUNT:-1}" "$@"
