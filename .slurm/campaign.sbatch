#!/bin/sh
# One shard of a campaign for each task of an array. Arguments go to `jostle campaign`.
#
#   sbatch --array=1-8 --time=8:15:00 .slurm/campaign.sbatch --for 8h
#   jostle merge shards/* --reports reports
#
# JOSTLE is the command, and SEED the seed: by default the job's id. A task that is requeued after
# a kill goes on from its checkpoint. To run shards 2 and 5 of 8 again: SEED=… SHARDS=8 sbatch --array=2,5 …
#SBATCH --job-name=jostle
#SBATCH --signal=B:TERM@30
set -eu

# The tasks may be numbered from anywhere, in even steps. Of a list such as 1,2,5, a task cannot tell its place.
step=${SLURM_ARRAY_TASK_STEP:-1}
if [ -n "${SHARDS:-}" ]; then
    shard=$SLURM_ARRAY_TASK_ID
elif [ $(((SLURM_ARRAY_TASK_MAX - SLURM_ARRAY_TASK_MIN) / step + 1)) -eq "$SLURM_ARRAY_TASK_COUNT" ]; then
    shard=$(((SLURM_ARRAY_TASK_ID - SLURM_ARRAY_TASK_MIN) / step + 1))
else
    echo "the array has gaps: give a range such as 1-3, or set SHARDS and SEED to run some shards again" >&2
    exit 2
fi
exec "${JOSTLE:-jostle}" campaign --seed "${SEED:-$SLURM_ARRAY_JOB_ID}" --shard "$shard/${SHARDS:-$SLURM_ARRAY_TASK_COUNT}" \
    --jobs "${SLURM_CPUS_PER_TASK:-1}" --reports "shards/$shard" "$@"
