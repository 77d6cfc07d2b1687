# shellcheck shell=bash
# A Slurm of one node, `localhost`, with task/affinity. Source this at the top of a script, then:
#
#     start_slurm [LINE...]    the lines are added to slurm.conf; srun and the other clients then work
#     stop_slurm               also runs when the script exits
#
# $slurm_node and $slurm_task_plugin, if they are set, replace this machine's NodeName line and task/affinity.
# It brings sandbox.sh with it: $scratch, fail, wait_for and expect_equal.

# shellcheck source-path=SCRIPTDIR
source "$(dirname "${BASH_SOURCE[0]}")/sandbox.sh"

slurm_home=$scratch/slurm
slurm_daemons=()

write_slurm_conf() {
    cat <<CONF
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket=$slurm_home/munge.socket
StateSaveLocation=$slurm_home/state
SlurmdSpoolDir=$slurm_home/spool
SlurmctldPidFile=$slurm_home/slurmctld.pid
SlurmdPidFile=$slurm_home/slurmd.pid
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=${slurm_task_plugin:-task/affinity}
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
ReturnToService=2
${slurm_node:-$(slurmd -C | head -n 1)} NodeAddr=127.0.0.1
PartitionName=all Nodes=ALL Default=YES State=UP
CONF
    printf '%s\n' "$@"
}

node_is_up() { [[ $(sinfo --noheader --format=%T) =~ ^(idle|drained)$ ]]; }

start_slurm() {
    mkdir -p "$slurm_home"/{state,spool}
    export SLURM_CONF=$slurm_home/slurm.conf
    write_slurm_conf "$@" >"$SLURM_CONF"
    trap 'end_with_slurm $?' EXIT

    mungekey --create --keyfile "$slurm_home/munge.key"
    # --force: munged wants a socket that all can reach, and the scratch folder is private.
    munged --foreground --force --socket "$slurm_home/munge.socket" --key-file "$slurm_home/munge.key" \
        --pid-file "$slurm_home/munged.pid" --seed-file "$slurm_home/munged.seed" &>"$slurm_home/munged.log" &
    slurm_daemons+=($!)
    wait_for munged munge --no-input --socket "$slurm_home/munge.socket"

    slurmctld -D &>"$slurm_home/slurmctld.log" &
    slurm_daemons+=($!)
    slurmd -D &>"$slurm_home/slurmd.log" &
    slurm_daemons+=($!)
    wait_for "the Slurm node" node_is_up
}

stop_slurm() {
    # Last first, as Slurm's daemons need munged to the end.
    while ((${#slurm_daemons[@]})); do
        kill "${slurm_daemons[-1]}" 2>/dev/null || true
        wait "${slurm_daemons[-1]}" || true
        unset 'slurm_daemons[-1]'
    done
}

end_with_slurm() {
    [ "$1" = 0 ] || tail -n 20 "$slurm_home"/*.log >&2
    stop_slurm
    rm -rf "$scratch"
}
