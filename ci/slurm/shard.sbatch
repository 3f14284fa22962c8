#!/usr/bin/env bash
#SBATCH --job-name=assay
#SBATCH --requeue
#SBATCH --open-mode=append
# One shard: RXFUZZ SHARDS DIR ARGUMENT... A requeued task finds its folder and resumes.
set -euo pipefail

exec "$1" run --shard "$SLURM_ARRAY_TASK_ID/$2" --out "$3/shard-$SLURM_ARRAY_TASK_ID" \
    --jobs "${SLURM_CPUS_PER_TASK:-1}" "${@:4}"
