#!/bin/sh
# One shard of a campaign for each task of an array. Arguments go to `jostle campaign`.
#
#   sbatch --array=1-8 --time=8:15:00 .slurm/campaign.sbatch --for 8h
#   jostle merge shards/* --reports reports
#
# JOSTLE is the command, and SEED the seed: by default the job's id. A task that is requeued after
# a kill goes on from its checkpoint.
#SBATCH --job-name=jostle
#SBATCH --signal=B:TERM@30
set -eu

# The tasks may be numbered from anywhere, in any steps.
shard=$(((SLURM_ARRAY_TASK_ID - SLURM_ARRAY_TASK_MIN) / ${SLURM_ARRAY_TASK_STEP:-1} + 1))
exec "${JOSTLE:-jostle}" campaign --seed "${SEED:-$SLURM_ARRAY_JOB_ID}" --shard "$shard/$SLURM_ARRAY_TASK_COUNT" \
    --jobs "${SLURM_CPUS_PER_TASK:-1}" --reports "shards/$shard" "$@"
