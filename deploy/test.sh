#!/usr/bin/env bash
# Sets up, builds and runs the tests. Arguments go to ctest, such as: -R Laplace
set -euo pipefail
# shellcheck source=deploy/environment.sh
source "$(dirname "$0")/environment.sh"

build all
ctest --test-dir "$ksztau_build" --output-on-failure --no-tests=error --parallel "$(nproc)" "$@"
