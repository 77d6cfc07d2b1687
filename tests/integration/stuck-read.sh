#!/usr/bin/env bash
# Packages: fuse3 python3-fusepy
# A read that not even SIGKILL ends must not keep a command from returning.
set -euo pipefail
work=$(mktemp -d)
port=$work/node/sys/class/infiniband/mlx5_2/ports/1
tools/make-node "$work/node" --cores 16
rm -r "${port:?}"/*

# Once a FUSE server has taken a request, the kernel waits for its answer as it waits for a stuck driver.
/usr/bin/python3 - "$port" <<'END' &
import stat, sys, time
import fusepy

class Stuck(fusepy.Operations):
    def getattr(self, path, fh=None):
        return {"st_mode": (stat.S_IFDIR if path == "/" else stat.S_IFREG) | 0o555, "st_size": 4096}

    def read(self, path, size, offset, fh):
        time.sleep(60)
        return b""

fusepy.FUSE(Stuck(), sys.argv[1], foreground=True, direct_io=True)
END
server=$!
finish() {
  kill -KILL "$server"
  umount --lazy "$port"
  rm -r "$work"
}
trap finish EXIT
for _ in $(seq 100); do mountpoint -q "$port" || sleep 0.1; done

# The pipe stays open for as long as anything that the command started can write to it.
timeout 4 bash -o pipefail -c "topofile capture --root '$work/node' --timeout 2 -o '$work/node.xml' 2>&1 | cat"
topofile validate "$work/node.xml"
[[ $(topofile query "$work/node.xml" 'port[state=active]' --count) == 7 ]]

status=0
report=$(timeout 4 topofile check "$work/node" --timeout 2) || status=$?
echo "$report"
((status == 1))
grep -q '^error .*mlx5_2.*no answer in time' <<<"$report"
