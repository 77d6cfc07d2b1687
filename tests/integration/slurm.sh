#!/bin/bash
# Runs the recipes for collecting and draining of docs/cluster.md, as the page has them, on a Slurm of one node.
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
reason() { sinfo --noheader --format=%E; }

# shellcheck disable=SC2119 # The usual slurm.conf will do.
start_slurm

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
expect_equal "an odd node is drained" drained "$(sinfo --noheader --format=%T)"
expect_equal "for its own reason" "topofile: $(cut -f2 reasons.tsv)" "$(reason)"

hosts=(a1-ib gpu9 gpu10 login n007 n008 n099 n100 r1n1 r1n2)
folded=$(topofile fleet nodes --expect "${hosts[*]}" --list-odd || true)
expect_equal "Slurm reads $folded" "${hosts[*]}" "$(scontrol show hostnames "$folded" | xargs)"
