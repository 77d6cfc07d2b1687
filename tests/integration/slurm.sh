#!/bin/bash
# Runs the Slurm recipes of docs/cluster.md, as the page has them, on a Slurm of one node.
# Packages: slurmctld slurmd slurm-client munge iproute2 hostname
set -euo pipefail
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/lib/slurm.sh"

page=$PWD/docs/cluster.md
fixtures=$PWD/fixtures
export NODES=localhost
cd "$scratch"

run_recipe() {
    recipe "$page" "$1" >recipe.sh
    bash -eo pipefail recipe.sh
}
node_is() { [ "$(sinfo --noheader --format=%T)" = "$1" ]; }
reason() { sinfo --noheader --format=%E; }

# The health check sees machine.xml in place of this machine, so that a fault can be planted.
mkdir bin
cp "$fixtures/gpu-node.xml" machine.xml
recipe "$page" "A Slurm health check" >health.sh
cat >bin/topofile <<END
#!/bin/bash
exec '$(command -v topofile)' "\${@/#live/$scratch/machine.xml}"
END
cat >run-health.sh <<END
#!/bin/sh
SLURM_CONF=$slurm_home/slurm.conf PATH='$scratch/bin:$PATH' sh $scratch/health.sh && touch $scratch/health-ran
END
chmod +x bin/topofile run-health.sh
start_slurm "HealthCheckProgram=$scratch/run-health.sh" HealthCheckInterval=1

wait_for "the first health check" test -e health-ran
expect_equal "the health check leaves a healthy node alone" idle "$(sinfo --noheader --format=%T)"

run_recipe "Slurm, with a shared file system"
expect_equal "%h names the file" localhost.xml "$(ls nodes)"
topofile diff nodes/localhost.xml live
mv nodes/localhost.xml golden.xml

run_recipe "Slurm, with nothing shared"
expect_equal "the file comes back through srun" localhost.xml.gz "$(ls nodes)"
topofile diff golden.xml nodes/localhost.xml.gz

run_recipe "Draining the odd nodes"
expect_equal "a node that matches is not drained" idle "$(sinfo --noheader --format=%T)"
cp "$fixtures/gpu-node.xml" golden.xml
run_recipe "Draining the odd nodes"
expect_equal "an odd node is drained" "topofile: unlike golden.xml" "$(reason)"
scontrol update NodeName=localhost State=RESUME
wait_for "the node to resume" node_is idle

cp "$fixtures/gpu-node-faulty.xml" machine.xml
wait_for "the health check to drain the node" node_is drained
expect_equal "the reason names the device" "topofile: error pci:0000:33:00.0" "$(reason | cut -d' ' -f1-3)"

hosts=(a1-ib gpu9 gpu10 login n007 n008 n099 n100 r1n1 r1n2)
folded=$(topofile fleet nodes --expect "${hosts[*]}" --list-odd || true)
expect_equal "Slurm reads $folded" "${hosts[*]}" "$(scontrol show hostnames "$folded" | xargs)"
