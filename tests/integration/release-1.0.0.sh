#!/usr/bin/env bash
# Builds release 1.0.0 from the history. Its program, unrebuilt, then runs each command against today's library, and
# must print what today's program does. Its examples must compile against today's headers.
# Packages: git jq
set -euo pipefail
root=$(git rev-parse --show-toplevel)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
git -C "$root" archive 7bf2fc4 | tar -x -C "$scratch"
cd "$scratch"
cmake -G Ninja -B build --log-level=WARNING -DCMAKE_BUILD_TYPE=None -DCMAKE_UNITY_BUILD=ON -DTOPOFILE_TESTS=OFF >/dev/null
cmake --build build --target topofile_program -j "${JOBS:-$(nproc)}" -- --quiet
rm -r build/lib
export LD_LIBRARY_PATH=$root/build/lib

# Its JSON lacks only what its structs have no room for.
comparable() {
  sed -e '/^ *"related": \[$/,/^ *\],$/d' -e '/^ *"related": \[\],$/d' -e '/^ *"location": {$/,/^ *}$/d' \
    -e '/^  "\(host\|chassis_serial\)": /d'
}
failures=0

same() {
  local old new
  old=$({ build/bin/topofile "$@" 2>&1 || echo "exit $?"; } | comparable)
  new=$({ "$root/build/bin/topofile" "$@" 2>&1 || echo "exit $?"; } | comparable)
  if [[ $old != "$new" || $old == *"exit 2" ]]; then
    diff <(echo "$old") <(echo "$new") || true
    echo "FAIL: topofile $*" >&2
    failures=$((failures + 1))
  else
    echo "same: topofile $*"
  fi
}

good=fixtures/gpu-node.xml bad=fixtures/gpu-node-faulty.xml guest=fixtures/guests/pcie-node.tar.xz
sed 's/firmware="28[^"]*"/firmware="28.99.0"/' $good >flashed.xml
build/bin/topofile diff $good $bad --format patch >node.patch || true
same capture --root $guest --anonymize --probe-dimm off
same probes --probe-nvidia-smi off # Only today's program turns it on by itself.
same show $bad --all --no-fold
same show $guest --summary --json
same render $bad --against $good --check --place 8 --highlight nic:0 --theme dark --title Rack --format svg
same render flashed.xml --against $good --width 100 --ascii
same diff $good $bad --ignore mlx5_2 --severity gpu.link_width=warning --memory-tolerance 2% --format junit
same diff $good $bad --json
same patch $good node.patch
same check $bad --skip numa-memory --fail-on warning
same check $bad --json
same fleet $good $bad flashed.xml --golden $good --expect 'node[00001-00003]' --names-from-files
same fleet $good $bad --list-odd
same convert $good --to nccl --map-bus 13:00.0=0001:00:00.0
same validate $good $guest
same query $good 'numa:1.gpu' --get address,link
same annotate $good --name gpu:0=left --label numa:0=first
same distance $bad gpu:2 nic:0 --explain
same distance $bad gpu:2 --nearest nic --json
same distance $bad gpu:all --nearest nic
same distance fixtures/nvlink-node.xml --show bandwidth --csv
same place $good -n 8 --threads 2 --smt 1 --reserve core:0 --format rankfile --host n1
same place $good --format gres
same exec --rank 0 -n 1 --threads 1 --no-mem-bind -- printenv OMP_NUM_THREADS

flags=(-Wall -Wextra -Wno-missing-field-initializers -Werror -I "$root/libtopofile/include")
c++ -std=c++20 "${flags[@]}" examples/plan_job.cpp -o plan_job -L "$LD_LIBRARY_PATH" -ltopofile
cc -std=c99 "${flags[@]}" examples/nearest_nic.c -o nearest_nic -L "$LD_LIBRARY_PATH" -ltopofile
./plan_job $good 8
./nearest_nic $good
((failures == 0))
