#!/usr/bin/env bash
# Installs a fresh clone under a prefix, deletes the clone, and builds programs against what is left.
# Packages: git
set -euo pipefail
root=$(git rev-parse --show-toplevel)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset LD_LIBRARY_PATH

# Without optimisation, which would only slow the test.
build() {
  cmake -G Ninja -S "$1" -B "$1/build" --log-level=WARNING -DCMAKE_BUILD_TYPE=None "${@:2}"
  cmake --build "$1/build" -j "${JOBS:-$(nproc)}" -- --quiet
}

consumer() {
  mkdir "$1"
  cat >"$1/main.cpp" <<'END'
#include <topofile/io.hpp>
int main() {
    topofile::Diagnostics warnings;
    return topofile::load("synthetic:pack:2 core:3 pu:1", warnings).all(topofile::Kind::core).size() == 6 ? 0 : 1;
}
END
  cat >"$1/CMakeLists.txt" <<END
cmake_minimum_required(VERSION 3.22)
project(consumer CXX)
$2
add_executable(consumer main.cpp)
target_link_libraries(consumer topofile::topofile)
END
}

git clone -q "file://$root" clone
# File by file, where a missing #include shows.
build clone -DTOPOFILE_TESTS=OFF -DCMAKE_UNITY_BUILD=OFF
cmake --install clone/build --prefix first-prefix >/dev/null
rm -rf clone
mv first-prefix prefix

prefix/bin/topofile-capture -o node.xml
prefix/bin/topofile diff node.xml live
prefix/bin/topofile render node.xml -o node.png
ls prefix/share/{man/man1/topofile-diff.1,bash-completion/completions/topofile,zsh/site-functions/_topofile} \
  prefix/share/topofile/schemas/*.xsd

consumer found 'find_package(topofile 1.0 REQUIRED)'
build found -DCMAKE_PREFIX_PATH="$scratch/prefix"
found/build/consumer
echo "find_package works"

read -ra flags < <(PKG_CONFIG_PATH=$(dirname "$(find "$scratch/prefix" -name topofile.pc)") pkg-config --cflags --libs topofile)
c++ -std=c++20 found/main.cpp -o by-pkg-config "${flags[@]}"
./by-pkg-config
echo "pkg-config works"

consumer fetched "include(FetchContent)
FetchContent_Declare(topofile GIT_REPOSITORY file://$root GIT_TAG $(git -C "$root" rev-parse HEAD))
FetchContent_MakeAvailable(topofile)"
build fetched -DTOPOFILE_CAIRO=OFF -DCMAKE_UNITY_BUILD=ON
fetched/build/consumer
[[ -z $(find fetched/build -name '*_tests') ]]
echo "FetchContent works, and builds no tests"

if fetched/build/_deps/topofile-build/bin/topofile render node.xml -o none.png 2>refusal; then exit 1; fi
grep Cairo refusal
