#!/usr/bin/env bash
# The static programs for aarch64, under qemu-user, must give the same bytes as those for this machine.
# Packages: qemu-user
set -euo pipefail
tools/dev package aarch64 >/dev/null
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
compared=0

outcome() { "$@" 2>&1 || echo "exit $?"; }

same() {
  local program=$1
  shift
  diff <(outcome "build/bin/$program" "$@") <(outcome qemu-aarch64 "build-aarch64/bin/$program" "$@") ||
    { echo "FAIL: $program $*" >&2 && exit 1; }
  compared=$((compared + 1))
}

golden=fixtures/gpu-node.xml
while read -r input; do
  for command in "convert --to "{xml,json,hwloc2,nccl} validate "show --all" "check --json" "check --write-spec -" \
    "diff $golden" "diff --format patch $golden" "distance --json" "place -n 2 --format json" \
    "render --format "{svg,html,text} "render --format svg --view block --fit a4"; do
    read -ra words <<<"$command"
    same topofile-static "${words[@]}" "$input"
  done
done < <(find fixtures -type f \( -name '*.xml' -o -name '*.json' -o -name '*.tar.xz' -o -name 'lspci*' -o -path '*/reports/*' \))
same topofile-static fleet fixtures/*.xml --by change --check

for archive in fixtures/guests/*.tar.xz; do
  tree=$work/$(basename "$archive" .tar.xz)
  mkdir "$tree"
  tar -xf "$archive" -C "$tree"
  same topofile-capture --root "$tree" --counters
done
echo "$compared outputs are the same on aarch64."
