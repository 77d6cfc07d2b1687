#!/bin/bash
# Runs the health script of docs/cluster.md from a Slurm of one node, and has a node_exporter serve its metrics.
# Packages: slurmctld slurmd slurm-client munge iproute2 hostname prometheus prometheus-node-exporter curl
set -euo pipefail
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/lib/slurm.sh"

root=$PWD
cd "$scratch"

node_is() { [ "$(sinfo --noheader --format=%T)" = "$1" ]; }
reason() { sinfo --noheader --format=%E; }
scrape() { curl --silent --fail --noproxy '*' http://127.0.0.1:9100/metrics; }
serves() { scrape | grep -F "$1"; }
# The checks that have ended since this was called have seen the machine as it is now.
wait_for_checks() {
    for _ in 1 2; do
        rm -f health-ran
        wait_for "a health check" test -e health-ran
    done
}

# become SED_SCRIPT: the machine is now the invented node with that fault.
become() {
    sed "$1" "$root/fixtures/h100-node.xml" >machine.new
    mv machine.new machine.xml
}

# expect_drained WHAT WORD...: the reason holds each word. The node is then repaired.
expect_drained() {
    local what=$1 word
    shift
    wait_for "$what to drain the node" node_is drained
    for word; do
        [[ $(reason) == *"$word"* ]] || fail "$what: no \"$word\" in the reason \"$(reason)\""
    done
    echo "ok: $what: $(reason)"
}

repair() {
    become ''
    wait_for_checks
    scontrol update NodeName=localhost State=RESUME
    wait_for "the node to resume" node_is idle
}

# The script's folders lie in the scratch folder, and its capture gives machine.xml, so that faults can be planted.
mkdir -p bin etc/topofile var/lib/topofile var/lib/prometheus/node-exporter
recipe "$root/docs/cluster.md" "A Slurm health check" | sed "s#=/\(etc\|var\)/#=$scratch/\1/#g" >health.sh
cp "$root/fixtures/h100-node.xml" etc/topofile/golden.xml
cp "$root/examples/h100-node.toml" etc/topofile/spec.toml
echo 'waive = ["port-down=mlx5_7/1"]' >etc/topofile/topofile.conf
cat >bin/topofile <<END
#!/bin/bash
[ "\$1" != capture ] || exec cp '$scratch/machine.xml' "\${@: -1}"
exec '$(command -v topofile)' "\$@"
END
cat >run-health.sh <<END
#!/bin/sh
SLURM_CONF=$slurm_home/slurm.conf PATH='$scratch/bin:$PATH' sh $scratch/health.sh 2>>$slurm_home/health.log
touch $scratch/health-ran
END
chmod +x bin/topofile run-health.sh
become ''
start_slurm "HealthCheckProgram=$scratch/run-health.sh" HealthCheckInterval=1
prometheus-node-exporter --web.listen-address=127.0.0.1:9100 --collector.disable-defaults --collector.textfile \
    --collector.textfile.directory="$scratch/var/lib/prometheus/node-exporter" &>"$slurm_home/exporter.log" &
slurm_daemons+=($!)

wait_for_checks
expect_equal "the health check leaves a healthy node alone" idle "$(sinfo --noheader --format=%T)"
wait_for node_exporter scrape
expect_equal "a healthy node has series" "node_textfile_scrape_error 0,topofile_check_ok 1,topofile_diff_ok 1" \
    "$(scrape | grep -E '^(topofile_[a-z]+_ok|node_textfile_scrape_error) ' | paste -sd,)"

become '/address="0000:33:00.0"/s/ link_width="16"/ link_width="8"/'
expect_drained "a narrow link" "slot GPU-BAY02" x8
wait_for_checks
serves 'object="pci:0000:33:00.0",rule="link-width",severity="error",slot="GPU-BAY02"} 1' ||
    fail "the finding is not served: $(scrape | grep topofile_)"
serves 'node_textfile_scrape_error 0' || fail "node_exporter refuses a file"
for file in var/lib/prometheus/node-exporter/*.prom; do
    promtool check metrics <"$file"
done
repair

become 's/bios_version="1.4.2"/bios_version="1.3.0"/'
expect_drained "what only the spec forbids" "[spec]" 1.3.0
repair

become '/"nvme2n1"/s/ size="[0-9]*"/ size="1920383410176"/'
expect_drained "what only the golden file shows" "slot DRIVE-BAY02"
repair

become '/address="0000:34:00.0"/s/ aer_fatal="0"/ aer_fatal="1"/'
expect_drained "a counter that grew" "slot NIC-BAY02" fatal
wait_for_checks
scontrol update NodeName=localhost State=RESUME
wait_for_checks
expect_equal "a counter that stands still drains no more" idle "$(sinfo --noheader --format=%T)"

mkdir nodes
sed 's/node00001/n1/' machine.xml >nodes/n1.xml
sed 's/node00002/n2/' "$root/fixtures/gpu-node-faulty.xml" >nodes/n2.xml
sed 's/node00001/n3/; s/GPU-BAY02/a \&quot;b\\c/; /"0000:33:00.0"/s/ link_width="16"/ link_width="8"/' \
    machine.xml >nodes/n3.xml
topofile fleet nodes --check --spec etc/topofile/spec.toml --expect 'n[1-4]' --format prometheus >fleet.prom || true
grep -qF 'slot="a \"b\\c"' fleet.prom || fail "a slot's name is not escaped"
promtool check metrics <fleet.prom
awk '/^```$/ { inside = 0 } inside; /^```yaml/ { inside = 1 }' "$root/docs/monitoring.md" >alerts.yml
promtool check rules alerts.yml
echo "ok: promtool accepts the metrics and the manual's alerts"
