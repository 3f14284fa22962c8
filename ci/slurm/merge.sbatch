#!/usr/bin/env bash
#SBATCH --job-name=assay-merge
# The merge: RXFUZZ SHARDS DIR. It fails on a new finding, and on a missing or unfinished shard.
set -euo pipefail

folders=()
for ((shard = 1; shard <= $2; shard++)); do
    folders+=("$3/shard-$shard")
done
exec "$1" report "${folders[@]}" --out "$3/report"
