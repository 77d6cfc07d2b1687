#!/usr/bin/env bash
# MPICH and Open MPI take the output of `topofile place`, and run `topofile exec`.
# Packages: mpich openmpi-bin jq iproute2
# shellcheck source-path=SCRIPTDIR disable=SC2046,SC2086 # Requests and our options for the launchers are several words.
set -euo pipefail
source "$(dirname "$0")/lib/sandbox.sh"
source "$(dirname "$0")/lib/affinity.sh"

open_mpi=(mpirun.openmpi --allow-run-as-root --oversubscribe --mca oob_tcp_if_include lo)

for request in "${requests[@]}"; do
    read -r ranks options <<<"$request"

    expect_plan "MPICH with -bind-to user" "$request" \
        mpiexec.mpich -n "$ranks" $(topofile place live -n $request --format hydra)
    expect_plan "MPICH with exec" "$request" mpiexec.mpich -n "$ranks" topofile exec $options --
    expect_plan "Open MPI with exec" "$request" "${open_mpi[@]}" -n "$ranks" topofile exec $options --

    # A rankfile cannot give two ranks different threads of one core.
    if [[ $options != *--oversubscribe* ]]; then
        topofile place live -n $request --format rankfile >"$scratch/rankfile"
        expect_plan "Open MPI with a rankfile" "$request" "${open_mpi[@]}" -n "$ranks" --rankfile "$scratch/rankfile"
    fi
done
