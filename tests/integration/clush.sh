#!/bin/bash
# Runs the ClusterShell recipe of docs/cluster.md, as the page has it. Its nodes are names for one sshd on loopback.
# Packages: clustershell openssh-server openssh-client iproute2 hostname
set -euo pipefail
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/lib/sandbox.sh"

recipe docs/cluster.md ClusterShell >"$scratch/recipe.sh"
cd "$scratch"

# These mounts are the sandbox's own, so neither the recipe nor sshd writes to the real folders.
mount -t tmpfs tmpfs /usr/local/sbin
mount -t tmpfs -o mode=755 tmpfs /run
mkdir /run/sshd clustershell

ssh-keygen -q -t ed25519 -N '' -f host_key
ssh-keygen -q -t ed25519 -N '' -f user_key
echo "* $(cat host_key.pub)" >known_hosts
cat >sshd_config <<END
ListenAddress 127.0.0.1:22
HostKey $scratch/host_key
AuthorizedKeysFile $scratch/user_key.pub
PidFile none
StrictModes no
Subsystem sftp internal-sftp
END
# Nothing listens on node04's port.
cat >ssh_config <<END
Host node04
Port 23
Host *
HostName 127.0.0.1
IdentityFile $scratch/user_key
IdentitiesOnly yes
UserKnownHostsFile $scratch/known_hosts
BatchMode yes
END
printf '[Main]\nssh_options: -F %s\n' "$scratch/ssh_config" >clustershell/clush.conf
export XDG_CONFIG_HOME=$scratch

"$(command -v sshd)" -D -f sshd_config -E "$scratch/sshd.log" &
sshd=$!
wait_for sshd ssh -F ssh_config node01 true

NODES='node[01-03]' bash -e recipe.sh
expect_equal "each node has a file" "node01 node02 node03" "$(cd nodes && echo *)"
topofile diff nodes/node02 live

rm -r nodes
status=0
NODES='node[01-04]' bash recipe.sh >report.txt || status=$?
expect_equal "a node that does not answer fails the run" 1 "$status"
expect_equal "and is named" "nodes/node04: the file is empty" "$(grep node04 report.txt)"

rm nodes/node04
hosts=(a1-ib gpu9 gpu10 login n007 n008 n099 n100 r1n1 r1n2)
folded=$(topofile fleet nodes --expect "${hosts[*]}" --list-odd || true)
expect_equal "ClusterShell reads $folded" "${hosts[*]}" "$(nodeset --expand "$folded")"

kill "$sshd"
