#!/usr/bin/env bash
# Checks the format and style of all code. With --fix, it only reformats.
set -euo pipefail
# shellcheck source=deploy/environment.sh
source "$(dirname "$0")/environment.sh"
cd "$ksztau_root"

# Also those that are not committed yet, but none that is deleted.
files() {
  git ls-files --cached --others --exclude-standard -z -- "$@" | grep -zvxFf <(git ls-files --deleted)
}

# clang cannot read GCC's precompiled headers, so it gets a configuration without them.
configure "$ksztau_build/lint" -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON
ninja -C "$ksztau_build/lint" --quiet ksztau_generated
toolchain=$environment
use_environment environment-python
python=$environment/bin/python
use_environment environment-lint

# The Python package builds its messages from this.
api=client/python/src/ksztau/api.binpb
describe_api() { buf build proto --exclude-source-info --as-file-descriptor-set --output -; }

if [[ ${1:-} == --fix ]]; then
  files '*.cc' '*.cu' '*.h' | xargs -0 clang-format -i
  buf format --write proto
  describe_api >"$api"
  ruff format --quiet
  exit
fi

say "clang-format, buf, shellcheck, ruff and mypy"
files '*.cc' '*.cu' '*.h' | xargs -0 clang-format --dry-run --Werror
buf lint proto
buf format --diff --exit-code proto
describe_api | cmp --quiet - "$api" || die "$api is out of date; run $0 --fix"
files '*.sh' .ci/run | xargs -0 shellcheck --external-sources
ruff check --quiet
ruff format --quiet --diff
files '*.py' ':!tests' | xargs -0 mypy --no-error-summary --python-executable "$python"

say "clang-tidy"
files '*.cc' | xargs -0 -n 1 -P "$(nproc)" clang-tidy -p "$ksztau_build/lint" --quiet
# clang does not take nvcc's flags, so these files are not looked up in the build's commands.
if nvcc=$(command -v nvcc); then
  files '*.cu' | xargs -0 -I{} clang-tidy --quiet {} -- -std=c++20 -I. -DKSZTAU_NVCC=true \
    -x cuda --cuda-host-only --cuda-path="${nvcc%/bin/nvcc}" -nocudalib -Wno-unknown-cuda-version \
    --target=x86_64-conda-linux-gnu --gcc-toolchain="$toolchain" --sysroot="$toolchain/x86_64-conda-linux-gnu/sysroot"
fi
say "All checks passed."
