#!/usr/bin/env bash
#SBATCH --job-name=assay
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --signal=B:USR1@15
# One shard: RXFUZZ SHARDS DIR ARGUMENT... It resumes from its folder, or leaves that alone if the
# shard is finished. Shortly before its time limit it saves its work, and puts itself back in the queue.
set -euo pipefail

out=$3/shard-$SLURM_ARRAY_TASK_ID

# saved KEYS: those entries of the summary.
saved() {
    grep -sE "^  \"($1)\":" "$out/summary.json" || true
}

campaign='' is_out_of_time=false
trap 'is_out_of_time=true; kill "$campaign" 2>/dev/null || true' USR1
trap 'kill "$campaign" 2>/dev/null || true' TERM

before=$(saved 'prepared|position')
"$1" run --shard "$SLURM_ARRAY_TASK_ID/$2" --out "$out" --jobs "${SLURM_CPUS_PER_TASK:-1}" \
    --keep-finished "${@:4}" &
campaign=$!
# A trap ends `wait` early. The last `wait` has the campaign's own status.
while kill -0 "$campaign" 2>/dev/null; do wait "$campaign" || true; done
status=0
wait "$campaign" || status=$?

if $is_out_of_time && [[ $(saved complete) != *true* ]]; then
    if [[ $(saved 'prepared|position') == "$before" ]]; then
        echo "the time limit is too short to get any further; submit again with a longer one" >&2
    else
        echo "the time limit is near: requeueing" >&2
        # SLURM_JOB_ID would not do: for one task, that is the id of the whole array.
        scontrol requeue "${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID"
    fi
fi
exit "$status"
