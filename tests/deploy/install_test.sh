#!/usr/bin/env bash
# Installs the build, runs the programs from there, and builds a user's project on the library.
set -euo pipefail
# shellcheck source=deploy/environment.sh
source "$(dirname "$0")/../../deploy/environment.sh"

configure "$ksztau_build"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
prefix="$work/a prefix"
for component in client server core; do
  cmake --install "$ksztau_build" --prefix "$prefix" --component "$component" >/dev/null
done

for program in ksztau ksztau-server ksztau-worker; do
  env -i "$prefix/bin/$program" --version
done
cmp "$prefix/share/ksztau/builtin.safetensors" "$ksztau_root/models/builtin.safetensors"
grep -F "ExecStart=\"$prefix/bin/ksztau-server\"" "$prefix/share/systemd/user/ksztau.service"

export CC=x86_64-conda-linux-gnu-gcc {CXX,CUDAHOSTCXX}=x86_64-conda-linux-gnu-g++
forget_other_toolchains
cmake -S "$ksztau_root/tests/deploy/consumer" \
  -B "$work/consumer" -G Ninja -Wno-author -DCMAKE_PREFIX_PATH="$prefix;$environment" >/dev/null
ninja -C "$work/consumer"
"$work/consumer/consumer" "$ksztau_root/tests/data/stored-v1/models/2/model.safetensors" |
  awk '{ print; found = $1 > 0.05 && $1 < 0.07 && $2 > 0.04 && $2 < 0.08 } END { exit !found }'
