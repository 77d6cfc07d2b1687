#!/usr/bin/env bash
# Installs the RPM into an empty folder, and runs it there with nothing but /sys and /proc. Needs root.
# Packages: rpm util-linux mount
set -euo pipefail
tools/dev package >/dev/null
read -r _ version _ < <(topofile --version)
package=build/packages/topofile-$version-1.$(uname -m).rpm
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT

if rpm -qpR "$package" | grep -v '^rpmlib('; then exit 1; fi
rpm --root "$root" --install "$package"
ls "$root"/usr/share/man/man1/topofile-check.1
mkdir "$root"/{sys,proc,data}
cp fixtures/guests/pcie-node.tar.xz "$root/data"
gzip <fixtures/reports/lspci.txt >"$root/data/lspci.gz"

# The mounts end with their namespace, so that removing the folder cannot reach into them.
inside() {
  # shellcheck disable=SC2016
  unshare --mount sh -c 'mount --rbind /sys "$0/sys" && mount --rbind /proc "$0/proc" && exec chroot "$0" "$@"' \
    "$root" /usr/bin/topofile "$@"
}

inside capture -o /data/golden.xml
inside check live
inside diff /data/golden.xml live
topofile diff "$root/data/golden.xml" live
inside exec --rank 0 -n 1 -- /usr/bin/topofile --version
[[ $(inside query /data/pcie-node.tar.xz numa:all --count) == 2 ]]
[[ $(inside query /data/lspci.gz gpu:all --count) == 4 ]]
if inside render /data/golden.xml -o /data/node.png 2>"$root/refusal"; then exit 1; fi
grep Cairo "$root/refusal"
