#!/usr/bin/env bash
# Builds the conda packages into the channel build/packages, and the Python client's wheel beside them.
# With a folder as its argument, it also installs the packages there, as a new environment.
set -euo pipefail
# shellcheck source=deploy/environment.sh
source "$(dirname "$0")/environment.sh"

[[ ! -e ${1:-} ]] || die "$1 exists; name a new folder"
channel=$ksztau_build/packages
use_environment environment-package
work=$(mktemp -d "$ksztau_cache/package-XXXXXX")
trap 'rm -rf "$work"' EXIT

KSZTAU_VERSION=$(grep -Eo '[0-9][0-9.]+' "$ksztau_root/cmake/Version.cmake")
KSZTAU_COMMIT=$(git -C "$ksztau_root" rev-parse --short=12 HEAD 2>/dev/null) || KSZTAU_COMMIT=
KSZTAU_JOBS=$(build_jobs)
export KSZTAU_VERSION KSZTAU_COMMIT KSZTAU_JOBS CONDA_OVERRIDE_CUDA=12.9

device=cpu versions=environment
[[ $ksztau_cuda != 1 ]] || device=cuda versions=environment-cuda
{
  printf '%s\n' "part: [client, server]" "device: [$device]"
  # From NAME=VERSION=BUILD.
  packages_of "$ksztau_root/deploy/$versions.yml" |
    awk -F= 'NF > 1 { sub(/\.\*$/, "", $2); print $1 ": [\"" $2 ".*" (NF > 2 ? " " $3 : "") "\"]" }'
} >"$work/versions.yaml"
mkdir "$work/channel"
rattler-build build --recipe "$ksztau_root/deploy/recipe" --variant-config "$work/versions.yaml" \
  --channel conda-forge --output-dir "$work/channel" >&2

rm -rf "$channel"
mkdir -p "$channel"
mv "$work"/channel/{linux-64,noarch} "$channel"
(cd "$ksztau_root/client/python" && hatchling build --target wheel --directory "$channel" >&2)
say "The packages are in $channel."

(($# == 0)) || install_packages "$(realpath -m "$1")" --channel "$channel" ksztau-server ksztau-client
