#!/bin/bash
# Runs a study as a Slurm job array. Each task writes one shard's bundle into a folder that all nodes share:
#
#   sbatch --array=0-7 study.sbatch STUDY.json RESULTS
#
# The array must count up from 0 or from 1. To run some tasks again, as with --array=2,5, set SHARDS to the full count.
# A task that is requeued or run again carries on where it stopped, if it finds its store: see STORES.
#SBATCH --job-name=mujoco-study
#SBATCH --requeue
set -euo pipefail

study=${1:?give the study file}
results=${2:?give a folder for the bundles}
task=${SLURM_ARRAY_TASK_ID:?submit this with sbatch --array}
shards=${SHARDS:-$SLURM_ARRAY_TASK_COUNT}
# A store needs working file locks. If the shared file system has none, name a disk of the node's own.
stores=${STORES:-$results/stores}

mkdir -p "$results" "$stores"
export GOMAXPROCS=$SLURM_CPUS_ON_NODE
exec mujoco-mcp run "$study" --shard "$task/$shards" --store "$stores/shard-$task" -o "$results/shard-$task.bundle"
