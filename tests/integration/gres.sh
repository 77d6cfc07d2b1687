#!/usr/bin/env bash
# slurmd registers an invented node of two sockets and four NUMA nodes with our gres.conf, and hands jobs the right GPUs.
# Packages: slurmctld slurmd slurm-client munge iproute2 hostname python3
#
# What this cannot show: Debian's Slurm predates the rule that Cores= must be whole sockets, so that is held only to
# Slurm's own count of the sockets. The device files are dummies, no cgroup renumbers them, and no task is bound to CPUs.
# shellcheck source-path=SCRIPTDIR disable=SC2016 # The jobs expand their own variables.
set -euo pipefail
source "$(dirname "$0")/lib/slurm.sh"

page=$PWD/docs/launchers.md
tools/make-node "$scratch/node" --cores 16
cd "$scratch"

# GPUs 0 to 3 in PCI order are on socket 0, two to a NUMA node. The driver has numbered their files otherwise.
minors=(6 4 7 5 1 3 0 2)
for gpu in "${!minors[@]}"; do
    folder=node/proc/driver/nvidia/gpus/0000:$((gpu + 1))3:00.0
    mkdir -p "$folder"
    printf 'Model: \t NVIDIA H100 80GB HBM3\nDevice Minor: \t %s\n' "${minors[gpu]}" >"$folder/information"
done
topofile capture --root node -o node.xml

# A /dev that only this script sees. Each dummy is /dev/null under another name.
mkdir dev
mount -t tmpfs none dev
cp -a /dev/{null,zero,random,urandom,fd,stdin,stdout,stderr} dev
for minor in "${minors[@]}"; do cp -a /dev/null "dev/nvidia$minor"; done
mount --bind dev /dev
umount dev

# start_node SOCKETS OPTION...: Slurm takes the node to have that many sockets, and the manual's recipe gets the options.
start_node() {
    local sockets=$1
    shift
    stop_slurm
    rm -rf "$slurm_home"
    mkdir -p "$slurm_home"
    recipe "$page" "Slurm's gres.conf" | sed "s|/etc/slurm|$slurm_home|; s|--format gres|& $*|" | bash -e
    slurm_node="NodeName=localhost Sockets=$sockets CoresPerSocket=$((32 / sockets)) ThreadsPerCore=2"
    slurm_node+=" Gres=gpu:nvidia_h100_80gb_hbm3:8"
    slurm_task_plugin=task/none
    start_slurm GresTypes=gpu SlurmdParameters=config_overrides DebugFlags=Gres
    expect_equal "the node of $sockets sockets registers" idle "$(sinfo --noheader --format=%T)"
    expect_equal "each of its sockets has GPUs" "gpu:nvidia_h100_80gb_hbm3:8(S:0-$((sockets - 1)))" \
        "$(sinfo --noheader --format=%G)"
}

# hold OPTION...: starts a job that waits, and prints its number.
hold() {
    local job
    job=$(sbatch --parsable --output /dev/null --gres-flags=enforce-binding "$@" --wrap 'sleep 600')
    wait_for "job $job to start" job_runs "$job"
    echo "$job"
}
job_runs() { [ "$(squeue --noheader --jobs "$1" --format=%T)" = RUNNING ]; }
no_jobs() { [ -z "$(squeue --noheader)" ]; }
end_jobs() {
    scancel --user root
    wait_for "the jobs to end" no_jobs
}

# expect_own_sockets SOCKETS: eight jobs each get one GPU, and CPUs of the socket that holds it.
expect_own_sockets() {
    local job details cpu gpu seen=()
    for _ in "${minors[@]}"; do
        job=$(hold --gres=gpu:nvidia_h100_80gb_hbm3:1 --cpus-per-task=2)
        details=$(scontrol --details show job "$job")
        cpu=$(grep -oP 'CPU_IDs=\K\d+' <<<"$details")
        gpu=$(grep -oP 'IDX:\K\d+' <<<"$details")
        expect_equal "GPU $gpu comes with CPU $cpu of its own socket" $((gpu * $1 / 8)) $((cpu * $1 / 64))
        seen+=("$gpu")
    done
    expect_equal "every GPU is given out" "0 1 2 3 4 5 6 7" "$(printf '%s\n' "${seen[@]}" | sort | xargs)"
    end_jobs
}

start_node 2
expect_own_sockets 2
expect_equal "Slurm's numbers, which CUDA gets, are the PCI order of the files" "${minors[*]}" \
    "$(grep -oP 'Gres Name=gpu .* File=/dev/nvidia\K\d' "$slurm_home/slurmd.log" | head -n 8 | xargs)"

# exec cannot bind to the invented CPUs, so its input has the same GPUs around one core of this machine.
cpu=$(topofile query live cpu:all and allowed --get id | sed -n 1p)
{
    echo "<topofile version='1.0'><machine><core cpus='$cpu'><cpu id='$cpu'/></core><host_bridge domain='0' bus='0'>"
    printf "<pci address='00:0%s.0' pci_class='0x0302' pci_vendor='0x10de'/>" "${!minors[@]}"
    echo "</host_bridge></machine></topofile>"
} >small.xml

# gpus_of_tasks OPTION... [WRAPPER...]: what each of two tasks finds in CUDA_VISIBLE_DEVICES.
gpus_of_tasks() {
    timeout 60 srun --ntasks 2 "$@" sh -c 'echo "$SLURM_LOCALID $CUDA_VISIBLE_DEVICES"' | sort | cut -d' ' -f2 | xargs
}
under_exec=(topofile exec --input small.xml --oversubscribe)

hold --gres=gpu:4 >/dev/null
given=$(gpus_of_tasks --gres=gpu:2 | cut -d' ' -f1)
[ "$given" != 0,1 ] || fail "the second job should not get the first GPUs"
expect_equal "exec shares out the GPUs $given of its job" "${given/,/ }" "$(gpus_of_tasks --gres=gpu:2 "${under_exec[@]}" --)"
expect_equal "--no-gpu-env leaves them" "$given $given" "$(gpus_of_tasks --gres=gpu:2 "${under_exec[@]}" --no-gpu-env --)"
for binding in --gpus-per-task=1 "--gres=gpu:2 --gpu-bind=single:1"; do
    read -ra options <<<"$binding"
    expect_equal "exec keeps what $binding chose" "$(gpus_of_tasks "${options[@]}")" \
        "$(gpus_of_tasks "${options[@]}" "${under_exec[@]}" --)"
done
end_jobs

start_node 4 --slurm-socket numa
expect_own_sockets 4
