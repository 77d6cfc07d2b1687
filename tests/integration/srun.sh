#!/usr/bin/env bash
# srun takes the masks of `topofile place`, and runs `topofile exec`.
# Packages: slurmctld slurmd slurm-client munge jq iproute2
# shellcheck source-path=SCRIPTDIR disable=SC2046,SC2086 # Requests and our options for srun are several words.
set -euo pipefail
source "$(dirname "$0")/lib/slurm.sh"
source "$(dirname "$0")/lib/affinity.sh"

# shellcheck disable=SC2119 # The usual slurm.conf will do.
start_slurm

# Slurm takes masks only for the CPUs of the step. A plain srun in an exclusive job has them all.
whole_node=(salloc --quiet --exclusive srun)

for request in "${requests[@]}"; do
    read -r ranks options <<<"$request"
    expect_plan "srun with masks" "$request" \
        "${whole_node[@]}" -n "$ranks" $(topofile place live -n $request --format srun)
    expect_plan "srun with exec" "$request" "${whole_node[@]}" -n "$ranks" --cpu-bind=none topofile exec $options --
done
