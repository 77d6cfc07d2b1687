# shellcheck shell=bash
# Holds the processes of a launch to a plan. Source sandbox.sh or slurm.sh first.

# Prints its rank and its CPUs, whichever launcher started it.
report_affinity=${scratch:?}/report-affinity
cat >"$report_affinity" <<'SCRIPT'
#!/bin/sh
echo "${OMPI_COMM_WORLD_RANK:-${PMI_RANK:-$SLURM_PROCID}} $(grep Cpus_allowed_list /proc/self/status | cut -f2)"
SCRIPT
chmod +x "$report_affinity"

# The requests to launch, each as a number of ranks and the options of `place` and `exec`. Those that leave out the
# first core differ from what any launcher would do by itself.
(($(topofile query live core:all and allowed --count) >= 2)) || fail "this test needs two cores"
first_core=$(topofile query live core:all and allowed --format selectors | sed -n 1p)
# shellcheck disable=SC2034 # The scripts that source this file use it.
requests=("2" "1" "1 --reserve $first_core" "2 --reserve $first_core --oversubscribe")

# expect_plan WHAT REQUEST LAUNCHER...: the launcher gets the reporting program as its last argument.
expect_plan() {
    local what=$1 request=$2 planned
    shift 2
    # shellcheck disable=SC2086 # A request is several words.
    planned=$(topofile place live --json -n $request | jq -r '.ranks[] | "\(.rank) \(.cpus)"')
    expect_equal "$what, -n $request" "$planned" "$(timeout 120 "$@" "$report_affinity" | sort -n)"
}
