#!/usr/bin/env bash
# For a GPU node with g++, nvcc, CMake and a pip-installed PyTorch, but no network and no conda.
#
#   gpu-node.sh headers      where there is a network: fetch what the node lacks into build/headers
#   gpu-node.sh              build, check the GPU against the host, and print the benchmark
#   gpu-node.sh ARGUMENT...  build, and run ksztau-node with these; try --help
set -euo pipefail
# shellcheck source=deploy/environment.sh
source "$(dirname "$0")/environment.sh"

headers=$ksztau_root/build/headers
folder=$ksztau_root/build/gpu-node

if [[ ${1:-} == headers ]]; then
  use_environment environment-headers
  mkdir -p "$headers"
  cp -RL "$environment"/include/{CLI,fmt,nlohmann} "$headers"
  say "Copy the checkout to the node together with $headers."
  exit
fi

[[ -d $headers ]] || die "$headers is missing; run '$0 headers' on a machine with a network"
export PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin
command -v nvcc >/dev/null || die "there is no nvcc on PATH"
# Found without importing it, which takes seconds.
torch=$("${PYTHON:-python3}" -c 'import importlib.util as u; print(u.find_spec("torch").origin)' 2>/dev/null) ||
  die "${PYTHON:-python3} has no PyTorch; activate its environment, or set PYTHON"
# Such as "80;90". Without a GPU at hand, as on a login node, the build is for all.
architectures=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null | tr -d . | sort -u | paste -sd';') ||
  architectures=all-major

configure_once "$folder" -S "$ksztau_root/node" -DKSZTAU_HEADERS="$headers" \
  -DCMAKE_PREFIX_PATH="${torch%/*}" \
  -DKSZTAU_CUDA_ARCHITECTURES="$architectures"
log=$(cmake --build "$folder" --parallel "$(build_jobs)" 2>&1) || die "the build failed:"$'\n'"$log"

# The build counts towards the time of a step.
export KSZTAU_MINUTES=$((SECONDS < 510 ? (510 - SECONDS) / 60 : 0))
(($# == 0)) || exec "$folder/bin/ksztau-node" "$@"
"$folder/bin/ksztau-node" check
"$folder/bin/ksztau-node" bench
